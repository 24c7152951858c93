/* The GitHub App: deliveries become runs, and runs become check runs. */
#pragma once

#include "github/secret_file.h"
#include "github_app/inbox.h"

#define APP_OWNER "app" /* owns the runs that the App starts */

struct app {
	struct service *service;
	struct secret_file secrets; /* has no path if webhooks are off */
	struct inbox inbox;
};

/* What came in a request to the webhook route. Any header may be NULL. */
struct delivery {
	const char *event, *guid, *signature, *content_type;
	const struct buf *body;
};

/* Reads the webhook secret and registers the App's work. Call before service_start(). */
int app_init(struct app *app, struct service *service, struct error *err);

/*
 * Checks a delivery. Returns 1, or 0 if it is ignored. If it asks for something that must be
 * stored, that is put in `pending`, for the inbox. Makes no network call.
 */
int app_receive(struct app *app, const struct delivery *delivery, struct pending_delivery *pending,
		struct error *err);

/*
 * Stores a delivery that polling has made up, unless one with that `digest` has been. NULL is for
 * one that cannot repeat, or is known by its comment. `fields` are flat, as a scene's are.
 */
int app_store_polled(struct service *service, const char *event, const char *digest, json_t *fields,
		     struct error *err);

void app_release(struct app *app);
