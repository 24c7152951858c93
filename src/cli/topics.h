/* The one description of every command, from which come help, manual pages and completions. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The headings of the overview. */
enum group {
	GROUP_RUN,
	GROUP_CLIENT,
	GROUP_OPERATOR,
};

struct topic_option {
	const char *name;    /* without the dashes */
	const char *value;   /* NULL for a switch; a shell completes FILE, DIR and TASK */
	const char *meaning; /* a phrase in lowercase */
	const char *choices; /* the values that a shell offers, between spaces, or NULL */
};

struct topic_example {
	const char *purpose, *command;
};

struct topic {
	const char *name; /* an action follows its command, as in "token create" */
	enum group group;
	const char *summary;
	const char *usage; /* what follows the name, a line for each form */
	const char *about; /* paragraphs, each on one line, or NULL */

	/* Each ends with an entry of zeros. `options` may be NULL. */
	const struct topic_option *options;
	const struct topic_example *examples;
};

extern const struct topic topics[];
extern const size_t topic_count;

bool topic_has_actions(const struct topic *topic);

/* The last word of the name if `topic` is directly under `parent`, else NULL. NULL is the top. */
const char *topic_under(const struct topic *topic, const struct topic *parent);

#define for_topics(each)                                                                           \
	for (const struct topic *(each) = topics; (each) < topics + topic_count; (each)++)
#define for_options(option, topic)                                                                 \
	for (const struct topic_option *(option) = (topic) ? (topic)->options : NULL;              \
	     (option) && (option)->name; (option)++)
