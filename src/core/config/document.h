/* A YAML file, and errors that say where in it they are. */
#pragma once

#include <stdbool.h>
#include <yaml.h>

#include "base/buf.h"
#include "base/error.h"

struct document {
	const char *name; /* borrowed, as is the text */
	const struct buf *text;
	yaml_document_t yaml;
	bool loaded;
};

#define auto_document auto_with(document_release)

/* Fails as "NAME:LINE: problem", with the code "invalid_config". So do the macros below. */
int document_load(struct document *document, const char *name, const struct buf *text,
		  struct error *err);

#define document_error(document, node, err, ...)                                                   \
	(error_fill(err, ERR_INVALID_CONFIG, 0, __VA_ARGS__),                                      \
	 document_locate(document, node_line(node), err))

/* Puts the file and line before the message in `err`. */
#define document_locate(document, line, err) (document_add_place(document, (int)(line), err), -1)

void document_add_place(const struct document *document, int line, struct error *err);

/* What a web page or a word processor put at the start of `text` in place of ASCII, or NULL. */
const char *pasted_character(const char *text);

/* NULL for an empty file. */
yaml_node_t *document_root(struct document *document);
yaml_node_t *document_node(struct document *document, int index);

int node_line(const yaml_node_t *node);

/* A scalar's text; NULL for any other node, or if it holds a NUL. */
const char *node_text(const yaml_node_t *node);

/* Whether the value was left out, or is an unquoted `null` or `~`. */
bool node_is_null(const yaml_node_t *node);

void document_release(struct document *document);
