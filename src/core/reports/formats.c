/* Finds the reports in a file or a stream, and hands each to the reader of its format. */
#include <sys/param.h>

#include "base/terminal.h"
#include "base/text.h"
#include "base/utf8.h"
#include "reports/reader.h"
#include "reports/xml.h"

#define MAX_DOCUMENTS 10000
#define MAX_SEARCHED ((size_t)65536)

static void (*const line_readers[])(struct test_report *, const struct lines *) = {
	tap_read, go_read, cargo_read, unittest_read, minitest_read, automake_read, meson_read,
};

/* Reads the XML document that the input starts with, if it does. */
static enum xml_outcome read_leading_xml(struct test_report *report, const struct buf *input,
					 size_t *used)
{
	struct test_report before = *report;
	enum xml_outcome outcome = xml_read(report, buf_text(input), input->len, used);
	const char *problem = report->problem;
	auto_buf struct buf masked = { 0 };

	if (outcome != XML_IS_DAMAGED)
		return outcome;
	buf_add(&masked, input->data, input->len);
	if (!xml_mask_controls(&masked))
		return outcome;
	report_restore(report, &before);
	if (xml_read(report, masked.data, masked.len, used) == XML_IS_READ)
		return XML_IS_READ;
	report_set_problem(report, problem);
	return XML_IS_DAMAGED;
}

/* Where a report in XML starts in the line, or NULL. */
static const char *find_xml(const char *line, size_t len)
{
	static const char mocha[] = "<testsuite name=\"Mocha Tests\"";
	const char *start = line;

	if (after_prefix(line, "<?xml ") && (start = memchr(line, '>', len)))
		start++;
	if (start && xml_starts_report(start))
		return start;
	/* Mocha's follows what the tests printed, which may lack a last newline. */
	return memmem(line, len, mocha, strlen(mocha));
}

/* Returns the length of the XML report at `at`; or 0, having set the problem. */
static size_t read_xml_at(struct test_report *report, const struct buf *text, struct buf *masked,
			  size_t at)
{
	size_t len;

	if (masked->len == 0) {
		buf_add(masked, text->data, text->len);
		xml_mask_controls(masked);
	}
	if (xml_read(report, masked->data + at, masked->len - at, &len) == XML_IS_READ)
		return len;
	report_set_problem(report, NOT_WELL_FORMED);
	return 0;
}

/*
 * Reads the reports in XML and JSON, and moves the rest of the text up over them: they quote the
 * output of tests, which a reader of lines could take for a report.
 */
static void take_documents(struct test_report *report, struct buf *text)
{
	auto_buf struct buf masked = { 0 };
	size_t kept = 0, taken = 0, count = 0;

	for (size_t at = 0, end = 0; at < text->len;) {
		const char *line = text->data + at, *xml, *start;
		size_t len;

		/* A document may end in the middle of a line, and the next start there. */
		if (end <= at)
			end = at + strcspn(line, "\n");
		len = MIN(end - at, MAX_SEARCHED);
		xml = find_xml(line, len);
		start = xml ? xml : jest_find(line, len);
		if (!start) {
			at = end + 1;
			continue;
		}
		at = (size_t)(start - text->data);
		len = xml ? read_xml_at(report, text, &masked, at) : jest_read(report, start);
		if (++count == MAX_DOCUMENTS)
			report_set_problem(report, TOO_MANY_TESTS);
		memmove(text->data + kept, text->data + taken, at - taken);
		kept += at - taken;
		text->data[kept++] = '\n';
		taken = at = len && count < MAX_DOCUMENTS ? at + len : text->len;
	}
	memmove(text->data + kept, text->data + taken, text->len - taken);
	buf_resize(text, kept + text->len - taken);
}

static void read_text(struct test_report *report, const char *data, size_t len)
{
	auto_buf struct buf text = { 0 };
	struct lines lines;
	size_t skipped = after_prefix(data, UTF8_BOM) ? strlen(UTF8_BOM) : 0;

	terminal_strip(&text, data + skipped, len - skipped);
	if (text.len == 0)
		return;
	take_documents(report, &text);
	for (char *end = text.data; (end = strchr(end, '\n'));)
		*end++ = '\0';
	lines = (struct lines){ text.data, text.data + text.len };
	for (size_t i = 0; i < COUNT(line_readers); i++)
		line_readers[i](report, &lines);
	name_unread_format(report, &lines);
}

static void read_input(struct test_report *report, const struct buf *input, bool is_file)
{
	bool found = report->found;
	size_t used = 0;
	enum xml_outcome outcome;

	report->found = false;
	outcome = read_leading_xml(report, input, &used);
	if (outcome != XML_IS_DAMAGED && (outcome != XML_IS_FOREIGN || !is_file))
		read_text(report, buf_text(input) + used, input->len - used);
	report->found |= found;
}

void test_report_add_file(struct test_report *report, const struct buf *file)
{
	read_input(report, file, true);
}

void test_report_add_output(struct test_report *report, const struct buf *stream)
{
	read_input(report, stream, false);
}
