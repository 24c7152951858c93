/* What the parts of `ranproof setup` share. */
#pragma once

#include "config/config.h"
#include "json/json.h"

struct setup {
	/* From the flags. */
	char *file, *org, *name, *repo;
	char *public_url, *github_url, *code;
	bool dispatch, no_browser;
	int64_t port;

	struct config config; /* as it was before */
	bool poll;            /* GitHub has no address for webhooks */
	char *api_url, *site;
	char *dir, *key_file, *secret_file;
	json_t *app; /* GitHub's answer, once the App exists */
	bool configured;
};

/* setup_manifest.c */
json_t *setup_manifest(const struct setup *setup, const char *redirect_url);

/* Trades GitHub's code, which works once, for the App; and writes its key, secret and settings. */
int setup_redeem(struct setup *setup, const char *code, struct error *err);

/* The caller frees it. */
char *setup_install_url(const struct setup *setup);

/* setup_page.c. Serves the local page until GitHub sends the browser back, and redeems the code. */
int setup_in_browser(struct setup *setup, struct error *err);

/* setup_secrets.c. Fails early if it can tell that setup_keep_secret() would fail. */
int setup_check_room(const struct setup *setup, struct error *err);

/* Writes a new file at *path, or failing that somewhere else, which *path then names. */
int setup_keep_secret(const struct setup *setup, char **path, const char *text, struct error *err);

/* setup_config.c. Returns false after printing what must be added by hand. */
bool setup_configure(const struct setup *setup);
