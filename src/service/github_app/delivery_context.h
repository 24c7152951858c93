/* What is known while one stored delivery is dealt with. */
#pragma once

#include "github/repo.h"
#include "runs/service.h"

/* A pull request as it is now, which need not be as the delivery found it. */
struct pull {
	int64_t number; /* 0 for a merge group, which has only a head */
	char *head, *base, *author;
	bool open, draft, from_fork, onto_default;
	int64_t updated_ms;
	int64_t read_ms; /* when we asked, by our clock */
};

struct delivery_context {
	struct service *service;
	const struct work *work;
	json_t *fields;  /* flat: each key is a whole path into the delivery's payload */
	int64_t wait_ms; /* as for a work handler */

	struct repo repo;
	struct pull pull;
	struct project project; /* the default branch's */
	struct buf project_text;
	struct error project_fault; /* has a code if that is invalid, and then `project` is empty */
};

#define auto_delivery_context auto_with(delivery_context_release)

typedef int delivery_handler(struct delivery_context *context, struct error *err);

const char *field_text(const json_t *fields, const char *path);
int64_t field_number(const json_t *fields, const char *path);

/* Needs no call. The repository is as the delivery names it, if it names one. */
void delivery_context_init(struct delivery_context *context, struct service *service,
			   const struct work *work);

/* Whether polling made this delivery up, and GitHub did not send it. */
bool delivery_is_polled(const struct delivery_context *context);

/* Looks up the repository and its configuration. Fails if the App could not report a result. */
int delivery_open_repo(struct delivery_context *context, struct error *err);

int delivery_load_pull(struct delivery_context *context, int64_t number, struct error *err);

/* Begins a durable transaction. */
int delivery_begin(struct delivery_context *context, struct transaction *transaction,
		   struct error *err);

/* Ends the work in the transaction that starts what follows, so that neither happens twice. */
int delivery_finish(struct delivery_context *context, struct transaction *transaction,
		    struct error *err);

/*
 * Cancels the pull request's runs, but for those at `spared`, if not NULL, and any that another
 * worker has started since it was read. Returns how many.
 */
int delivery_cancel_runs(struct delivery_context *context, const char *spared, struct error *err);

void delivery_context_release(struct delivery_context *context);
