/* Reports in XML. Expat parses them, and decides on their encoding. */
#pragma once

#include "reports/test_report.h"

#define XML_MAX_DEPTH 64

/* The reader of one kind of document. `depth` is 0 for the root. */
struct xml_format {
	void *(*create)(struct test_report *report);
	void (*open)(void *self, const char *element, const char **attributes, int depth);
	void (*close)(void *self, const char *element, int depth);
	void (*text)(void *self, const char *text, size_t len);
	void (*destroy)(void *self);
};

extern const struct xml_format junit_format, trx_format;

enum xml_outcome {
	XML_IS_ABSENT,  /* the input does not start with an element */
	XML_IS_FOREIGN, /* it does, but not with a report's */
	XML_IS_READ,
	XML_IS_DAMAGED, /* the report has been given a problem */
};

#define NOT_WELL_FORMED                                                                            \
	"is not well-formed XML in the encoding that it declares; check that the runner ends, "    \
	"and that nothing else writes into the report"

/* Reads the document at the start of `data`. If XML_IS_READ, *used is its length. */
enum xml_outcome xml_read(struct test_report *report, const char *data, size_t len, size_t *used);

/* Whether `text` starts with the root element of some kind of report. */
bool xml_starts_report(const char *text);

/*
 * Runners let control characters through, raw or as references, and XML forbids both. This
 * overwrites them in text that extends ASCII, and returns whether there were any. An escape
 * character becomes DEL, which XML allows, and any other a space.
 */
bool xml_mask_controls(struct buf *text);

/* details_add(), which turns DEL back into the escape character so that colours can be removed. */
void xml_add_details(struct buf *details, const char *text, size_t len);

/* The value of an attribute, or NULL. */
const char *xml_attribute(const char **attributes, const char *name);

/* The same for a number, or 0. */
int xml_number(const char **attributes, const char *name);
