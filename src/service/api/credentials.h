/* Who is asking: the holder of a token, a browser that has signed in, or someone with a link. */
#pragma once

#include "api/exchange.h"

/* Sets the exchange's credential and its token, which for a link has no scope. */
int credentials_check(struct exchange *exchange, struct error *err);

/* A request can outlast its token or session. Fails with "unauthorized" if this one has. */
int credentials_confirm(const struct exchange *exchange, struct error *err);

/* Fails with "forbidden" if the credential is weaker than a route takes. */
int credentials_require(const struct exchange *exchange, enum credential weakest,
			struct error *err);

/* Loads the run `id`, if the credential reaches it. */
int credentials_load_run(const struct exchange *exchange, const char *id, struct run *run,
			 struct error *err);

/* Takes out of a run's view what the credential may not see, and returns the view. */
json_t *credentials_redact(const struct exchange *exchange, json_t *run);
