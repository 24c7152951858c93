/* What is changed in the heads that pass to and from a preview. Each is added to `out`. */
#pragma once

#include "preview/head.h"

/* Drops any field that holds one of the service's tokens, and credentials meant for a proxy. */
void filter_request(const struct head *head, struct buf *out);

/* Keeps cookies to the preview's own host, and its link out of requests to other sites. */
void filter_response(const struct head *head, struct buf *out);
