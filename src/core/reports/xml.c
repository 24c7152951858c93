#include "reports/xml.h"

#include <expat.h>
#include <sys/param.h>

#include "base/lines.h"
#include "base/text.h"
#include "reports/details.h"
#include "reports/reader.h"

#define ESCAPE '\033'
#define DELETE '\177'
#define FIRST_CHUNK ((size_t)1024)
#define MAX_CHUNK ((size_t)1 << 28)

/* Expat 2.9 added these, and deprecated the functions that older versions have. */
#if XML_MAJOR_VERSION == 2 && XML_MINOR_VERSION < 9
#define XML_GetCurrentByteIndex64 XML_GetCurrentByteIndex
#define XML_GetCurrentByteCount64 XML_GetCurrentByteCount
#endif

static const struct root {
	const char *element;
	const struct xml_format *format;
	const char *problem; /* if there is no format */
} roots[] = {
	{ "testsuites", &junit_format },
	{ "testsuite", &junit_format },
	{ "TestRun", &trx_format },
	{ "test-run", NULL,
	  "is NUnit's XML, which is not read; use `dotnet test --logger trx`, or `--logger junit` "
	  "with JunitXml.TestLogger" },
	{ "test-results", NULL,
	  "is NUnit 2's XML, which is not read; use `dotnet test --logger trx`, or Pester's "
	  "`-OutputFormat JUnitXml`" },
	{ "assemblies", NULL,
	  "is xUnit.net's XML, which is not read; use `dotnet test --logger trx`, or `--logger "
	  "junit` with JunitXml.TestLogger" },
	{ "testng-results", NULL,
	  "is TestNG's XML, which is not read; name the JUnit files that it also writes, "
	  "junitreports/TEST-*.xml" },
	{ "Site", NULL,
	  "is CTest's XML for CDash, which is not read; use `ctest --output-junit FILE`" },
	{ "Catch2TestRun", NULL, "is Catch2's XML, which is not read; use `--reporter junit`" },
	{ "Catch", NULL, "is Catch's XML, which is not read; use `--reporter junit`" },
	{ "doctest", NULL, "is doctest's XML, which is not read; use `--reporters=junit`" },
	{ "TestLog", NULL, "is Boost.Test's XML, which is not read; use `--log_format=JUNIT`" },
	{ "robot", NULL, "is Robot Framework's XML, which is not read; use `--xunit FILE`" },
};

struct document {
	XML_Parser parser;
	struct test_report *report;
	const struct root *root;
	const struct xml_format *format; /* the root's */
	void *reader;
	int depth;
	bool foreign, has_entities;
	size_t end; /* of the root element, once it has closed */
};

const char *xml_attribute(const char **attributes, const char *name)
{
	for (; *attributes; attributes += 2)
		if (streq(attributes[0], name))
			return attributes[1];
	return NULL;
}

int xml_number(const char **attributes, const char *name)
{
	const char *text = xml_attribute(attributes, name);
	int number = text ? take_number(&text) : 0;

	return MAX(number, 0);
}

static const struct root *find_root(const char *text)
{
	for (size_t i = 0; i < COUNT(roots); i++) {
		const char *rest = after_prefix(text, roots[i].element);

		if (rest && strchr(" \t\n/>", *rest))
			return &roots[i];
	}
	return NULL;
}

bool xml_starts_report(const char *text)
{
	const struct root *root = *text == '<' ? find_root(text + 1) : NULL;

	return root && root->format;
}

static void on_open(void *context, const char *element, const char **attributes)
{
	struct document *self = context;

	if (self->depth == 0) {
		self->root = find_root(element);
		self->foreign = !self->root;
		self->format = self->root ? self->root->format : NULL;
		if (self->format)
			self->reader = self->format->create(self->report);
	}
	if (!self->format || self->depth == XML_MAX_DEPTH || report_is_full(self->report)) {
		XML_SetElementHandler(self->parser, NULL, NULL);
		XML_StopParser(self->parser, XML_FALSE);
		return;
	}
	self->format->open(self->reader, element, attributes, self->depth++);
}

static void on_close(void *context, const char *element)
{
	struct document *self = context;

	self->format->close(self->reader, element, --self->depth);
	if (self->depth > 0)
		return;
	self->end = (size_t)XML_GetCurrentByteIndex64(self->parser) +
		    (size_t)XML_GetCurrentByteCount64(self->parser);
	XML_StopParser(self->parser, XML_FALSE);
}

static void on_text(void *context, const char *text, int len)
{
	const struct document *self = context;

	if (self->format)
		self->format->text(self->reader, text, (size_t)len);
}

/* No report needs a DTD, and one can define entities. */
static void on_doctype(void *context, const char *name, const char *system, const char *public,
		       int has_subset)
{
	struct document *self = context;

	(void)name, (void)system, (void)public;
	if (!has_subset)
		return;
	self->has_entities = true;
	XML_StopParser(self->parser, XML_FALSE);
}

/*
 * Expat copies each chunk, and scans an unfinished token anew with each. Chunks that double keep
 * the cost in proportion to the document, whatever follows it.
 */
static void feed(XML_Parser parser, const char *data, size_t len)
{
	for (size_t chunk = FIRST_CHUNK;; chunk = MIN(2 * chunk, MAX_CHUNK)) {
		bool last = chunk >= len;

		if (XML_Parse(parser, data, (int)MIN(chunk, len), last) != XML_STATUS_OK || last)
			return;
		data += chunk;
		len -= chunk;
	}
}

static const char *problem_of(const struct document *self)
{
	enum XML_Error error = XML_GetErrorCode(self->parser);

	if (error == XML_ERROR_UNKNOWN_ENCODING || error == XML_ERROR_INCORRECT_ENCODING)
		return "declares an encoding that it is not in, or that is not read; have it "
		       "written in UTF-8, UTF-16 or ISO-8859-1";
	if (self->has_entities)
		return "has a DTD of its own, which is not read; have it written without one";
	if (self->root && self->root->problem)
		return self->root->problem;
	if (self->depth == XML_MAX_DEPTH)
		return "nests its elements too deeply; use fewer levels of suites";
	return self->root && !self->end ? NOT_WELL_FORMED : NULL;
}

enum xml_outcome xml_read(struct test_report *report, const char *data, size_t len, size_t *used)
{
	struct document self = { XML_ParserCreate(NULL), report };
	const char *problem;

	if (!self.parser)
		abort();
	XML_SetUserData(self.parser, &self);
	XML_SetElementHandler(self.parser, on_open, on_close);
	XML_SetCharacterDataHandler(self.parser, on_text);
	XML_SetStartDoctypeDeclHandler(self.parser, on_doctype);
	feed(self.parser, data, len);
	problem = problem_of(&self);
	XML_ParserFree(self.parser);
	if (self.format)
		self.format->destroy(self.reader);
	if (self.foreign)
		return XML_IS_FOREIGN;
	if (problem) {
		report_set_problem(report, problem);
		return XML_IS_DAMAGED;
	}
	report->found |= self.root != NULL;
	*used = self.end;
	return self.root ? XML_IS_READ : XML_IS_ABSENT;
}

static bool is_forbidden(unsigned long code)
{
	return (code < ' ' && code != '\t' && code != '\n' && code != '\r') ||
	       (code >= 0xd800 && code <= 0xdfff) || code == 0xfffe || code == 0xffff;
}

/* The length of the character, or reference to one, at `text`. */
static size_t read_character(const char *text, unsigned long *code)
{
	const char *digits;
	bool hex;
	size_t len;

	*code = (unsigned char)*text;
	if (text[0] != '&' || text[1] != '#')
		return 1;
	hex = text[2] == 'x';
	digits = text + 2 + hex;
	len = strspn(digits, hex ? HEX_DIGITS "ABCDEF" : DIGITS);
	if (len == 0 || digits[len] != ';')
		return 1;
	*code = strtoul(digits, NULL, hex ? 16 : 10);
	return (size_t)(digits - text) + len + 1;
}

bool xml_mask_controls(struct buf *text)
{
	bool masked = false;

	for (size_t at = 0, len; at < text->len; at += len) {
		unsigned long code;

		len = read_character(text->data + at, &code);
		if (is_forbidden(code)) {
			memset(text->data + at, code == ESCAPE ? DELETE : ' ', len);
			masked = true;
		}
	}
	return masked;
}

void xml_add_details(struct buf *details, const char *text, size_t len)
{
	for (const char *mask; (mask = memchr(text, DELETE, len)); text = mask + 1) {
		details_add(details, text, (size_t)(mask - text));
		details_add(details, &(char){ ESCAPE }, 1);
		len -= (size_t)(mask - text) + 1;
	}
	details_add(details, text, len);
}
