#include "queue/meter.h"

#include <inttypes.h>
#include <string.h>

#include "base/lock.h"
#include "base/text.h"

/* In seconds: from a snippet to the longest job. */
static const double bounds[] = { 0.001, 0.005, 0.025, 0.1, 0.5, 2,    10,
				 30,    60,    120,   300, 900, 1800, 7200 };

struct series {
	const struct metric *metric;
	char *labels; /* as they are written between the braces */
	double sum;
	int64_t counts[COUNT(bounds) + 1]; /* at or below each bound, and in all */
};

static char *format_labels(const struct metric *metric, const char *const *values)
{
	struct buf text = { 0 };

	buf_puts(&text, "");
	for (size_t i = 0; i < METRIC_MAX_LABELS && metric->labels[i]; i++) {
		buf_printf(&text, "%s%s=\"", i ? "," : "", metric->labels[i]);
		for (const char *at = values[i]; at && *at; at++)
			buf_putc(&text, strchr("\"\\\n", *at) ? '_' : *at);
		buf_putc(&text, '"');
	}
	return buf_steal(&text);
}

/* A metric's series are kept together, as the format requires. The caller holds the lock. */
static struct series *find_series(struct meter *meter, const struct metric *metric,
				  const char *const *values)
{
	auto_free char *labels = format_labels(metric, values);
	size_t place = meter->count;

	for (size_t i = 0; i < meter->count; i++) {
		if (meter->series[i].metric != metric)
			continue;
		if (streq(meter->series[i].labels, labels))
			return &meter->series[i];
		place = i + 1;
	}
	append(meter->series, meter->count);
	memmove(meter->series + place + 1, meter->series + place,
		(meter->count - place - 1) * sizeof(struct series));
	meter->series[place] = (struct series){ metric, steal(labels) };
	return &meter->series[place];
}

void meter_add(struct meter *meter, const struct metric *metric, const char *const *labels,
	       double amount)
{
	LOCK(&meter->lock);

	find_series(meter, metric, labels)->sum += amount;
}

void meter_observe(struct meter *meter, const struct metric *metric, const char *const *labels,
		   double seconds)
{
	LOCK(&meter->lock);
	struct series *series = find_series(meter, metric, labels);

	series->sum += seconds > 0 ? seconds : 0; /* the clock may have been set back */
	for (size_t i = 0; i < COUNT(series->counts); i++)
		series->counts[i] += i == COUNT(bounds) || seconds <= bounds[i];
}

static void write_sample(const struct series *series, const char *suffix, double value,
			 struct buf *out)
{
	buf_printf(out, "%s%s", series->metric->name, suffix);
	if (series->labels[0])
		buf_printf(out, "{%s}", series->labels);
	buf_printf(out, " %.15g\n", value);
}

static void write_histogram(const struct series *series, struct buf *out)
{
	int64_t all = series->counts[COUNT(bounds)];
	for (size_t i = 0; i < COUNT(series->counts); i++) {
		buf_printf(out, "%s_bucket{%s%sle=\"", series->metric->name, series->labels,
			   series->labels[0] ? "," : "");
		if (i < COUNT(bounds))
			buf_printf(out, "%g", bounds[i]);
		else
			buf_puts(out, "+Inf");
		buf_printf(out, "\"} %" PRId64 "\n", series->counts[i]);
	}
	write_sample(series, "_sum", series->sum, out);
	write_sample(series, "_count", (double)all, out);
}

void meter_write(struct meter *meter, struct buf *out)
{
	LOCK(&meter->lock);

	for (size_t i = 0; i < meter->count; i++) {
		const struct series *series = &meter->series[i];
		const struct metric *metric = series->metric;

		if (i == 0 || series[-1].metric != metric)
			buf_printf(out, "# HELP %s %s\n# TYPE %s %s\n", metric->name, metric->help,
				   metric->name, metric->type);
		if (streq(metric->type, "histogram"))
			write_histogram(series, out);
		else
			write_sample(series, "", series->sum, out);
	}
}

void meter_release(struct meter *meter)
{
	while (meter->count)
		free(meter->series[--meter->count].labels);
	free_pointer(&meter->series);
}
