/* The tokens with which a job on Actions proves what it is. Safe to share between threads. */
#pragma once

#include <pthread.h>

#include "config/config.h"
#include "json/json.h"

struct oidc {
	char *issuer;
	pthread_mutex_t lock;
	json_t *keys;       /* the issuer's, or NULL */
	int64_t fetched_ms; /* monotonic, as is the next */
	int64_t asked_ms;   /* when a fetch last failed to bring the key that it was for, or 0 */
};

void oidc_init(struct oidc *oidc, const struct github_config *config);

/*
 * Checks the signature, issuer, audience and times, and may wait for the network to do so. The
 * other claims are for the caller. The error is "unauthorized", or else worth a retry.
 */
int oidc_verify(struct oidc *oidc, const char *token, const char *audience, json_t **claims,
		struct error *err);

void oidc_release(struct oidc *oidc);
