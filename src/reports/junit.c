/* JUnit XML, in the dialects of pytest, node:test, ctest, Jest, Surefire and their like. */
#include <expat.h>
#include <string.h>
#include <sys/param.h>

#include "base/lines.h"
#include "base/text.h"
#include "reports/test_report.h"
#include "wire/job.h"

#define MAX_DEPTH 64
#define MAX_DETAILS 4096
#define MAX_SUITE_NAME 512

struct junit {
	XML_Parser parser;
	struct test_report *report;
	bool foreign; /* XML, but no report */
	int depth;
	struct buf suites;       /* the names of those that are open, each followed by " > " */
	size_t marks[MAX_DEPTH]; /* its length before each open element */
	int test_depth;          /* of the open testcase; or 0 */
	int failure_depth;       /* of its open failure; or 0 */
	bool expected_to_fail;
	struct test test;
	struct failure failure;
	struct buf name, details;
};

static const char *attribute(const char **attributes, const char *name)
{
	for (; *attributes; attributes += 2)
		if (streq(attributes[0], name))
			return attributes[1];
	return NULL;
}

static void open_test(struct junit *self, const char **attributes)
{
	const char *name = attribute(attributes, "name"), *line = attribute(attributes, "line");
	const char *class = attribute(attributes, "classname");
	const char *status = attribute(attributes, "status");

	name = name ? name : "";
	buf_resize(&self->name, 0);
	buf_resize(&self->details, 0);
	/* node:test calls every class "test", and has the real names on its suites. */
	if (!class || streq(class, "test"))
		buf_puts(&self->name, buf_text(&self->suites));
	else if (class[0] && !streq(class, name))
		buf_printf(&self->name, "%s::", class);
	buf_puts(&self->name, name[0] || self->name.len ? name : "a test with no name");
	self->test = (struct test){ .stands_in = after_prefix(name, SANDBOX_WORKSPACE "/") };
	if (streq(status, "fail") || streq(status, "failed"))
		self->test.status = TEST_FAILED;
	if (streq(status, "notrun") || streq(status, "disabled") || streq(status, "skipped"))
		self->test.status = TEST_SKIPPED;
	self->failure.file = xstrdup(attribute(attributes, "file"));
	self->failure.line = line ? take_number(&line) : 0;
	self->expected_to_fail = false;
	self->test_depth = self->depth;
}

static void open_result(struct junit *self, const char *element, const char **attributes)
{
	const char *message = attribute(attributes, "message");

	if (streq(element, "skipped")) {
		self->expected_to_fail = streq(attribute(attributes, "type"), "todo");
		if (self->test.status == TEST_PASSED)
			self->test.status = TEST_SKIPPED;
	} else if (streq(element, "failure") || streq(element, "error")) {
		self->test.status = TEST_FAILED;
		self->test.stands_in |= streq(message, "collection failure");
		self->failure_depth = self->depth;
		if (message && !self->failure.message)
			self->failure.message = xstrndup(message, MAX_DETAILS);
	}
}

static void on_open(void *context, const char *element, const char **attributes)
{
	struct junit *self = context;
	bool suite = streq(element, "testsuite");

	if (self->depth == 0)
		self->foreign = !suite && !streq(element, "testsuites");
	if (self->foreign || self->depth == MAX_DEPTH) {
		XML_StopParser(self->parser, XML_FALSE);
		return;
	}
	self->marks[self->depth++] = self->suites.len;
	if (self->test_depth)
		open_result(self, element, attributes);
	else if (streq(element, "testcase"))
		open_test(self, attributes);
	else if (suite && attribute(attributes, "name"))
		buf_printf(&self->suites, "%.*s > ", MAX_SUITE_NAME, attribute(attributes, "name"));
}

static void on_close(void *context, const char *element)
{
	struct junit *self = context;

	(void)element;
	if (self->depth == 0)
		return;
	if (self->depth == self->failure_depth)
		self->failure_depth = 0;
	if (self->depth == self->test_depth) {
		self->test.name = self->name.data;
		self->test.status = self->expected_to_fail ? TEST_SKIPPED : self->test.status;
		self->failure.details = self->details.len ? xstrdup(self->details.data) : NULL;
		test_report_add_test(self->report, self->test, &self->failure);
		self->test_depth = 0;
	}
	buf_resize(&self->suites, self->marks[--self->depth]);
}

/* A trace may name the test's own line first or last, so both of its ends are kept. */
static void on_text(void *context, const char *text, int len)
{
	struct junit *self = context;
	struct buf *details = &self->details;

	if (!self->failure_depth)
		return;
	buf_add(details, text, (size_t)len);
	if (details->len > 3 * MAX_DETAILS) {
		memmove(details->data + MAX_DETAILS, details->data + details->len - MAX_DETAILS,
			MAX_DETAILS);
		buf_resize(details, 2 * MAX_DETAILS);
	}
}

/* No report needs a DTD, and one can define entities. */
static void on_doctype(void *context, const char *name, const char *system, const char *public,
		       int has_subset)
{
	const struct junit *self = context;

	(void)name, (void)system, (void)public;
	if (has_subset)
		XML_StopParser(self->parser, XML_FALSE);
}

/* Some writers let a message's control characters through, which XML forbids. */
static bool feed(XML_Parser parser, const struct buf *file)
{
	char chunk[16384];
	size_t at = 0;

	do {
		size_t len = MIN(file->len - at, sizeof(chunk));

		memcpy(chunk, file->data + at, len);
		for (size_t i = 0; i < len; i++)
			if ((unsigned char)chunk[i] < ' ' && chunk[i] != '\n' && chunk[i] != '\r' &&
			    chunk[i] != '\t')
				chunk[i] = ' ';
		at += len;
		if (XML_Parse(parser, chunk, (int)len, at == file->len) != XML_STATUS_OK)
			return false;
	} while (at < file->len);
	return true;
}

void junit_read(struct test_report *report, const struct buf *file)
{
	struct junit self = { XML_ParserCreate(NULL), report };

	if (!self.parser)
		abort();
	XML_SetUserData(self.parser, &self);
	XML_SetElementHandler(self.parser, on_open, on_close);
	XML_SetCharacterDataHandler(self.parser, on_text);
	XML_SetStartDoctypeDeclHandler(self.parser, on_doctype);
	if (!feed(self.parser, file) && !self.foreign)
		report->problem = "is not well-formed XML";
	report->found |= !self.foreign;
	XML_ParserFree(self.parser);
	failure_release(&self.failure);
	buf_release(&self.suites);
	buf_release(&self.name);
	buf_release(&self.details);
}
