/* Tells a caller that its run is done, at least once, in the Standard Webhooks format. */
#pragma once

#include "runs/service.h"

#define CALLBACK_WORK "callback"

/* Reads callbacks.secret_file, if it is set. */
int callback_load_key(const struct config *config, struct buf *key, struct error *err);

/* Fails unless callbacks are on, and the operator allows the URL's host. */
int callback_check_url(const struct service *service, const char *url, struct error *err);

/* The context is the service, and the subject a run. */
work_handler callback_send;
