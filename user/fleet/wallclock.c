#include "fleet/wallclock.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define DIGITS "0123456789"
#define DAY_S 86400
/* Early in 2255, which is safe in a signed count of nanoseconds too. */
#define LAST_SECOND 9000000000LL

static void skip_spaces(const char **at)
{
	*at += strspn(*at, " ");
}

static bool take(const char **at, const char *text)
{
	bool found = !strncasecmp(*at, text, strlen(text));

	*at += found ? strlen(text) : 0;
	return found;
}

static bool take_word(const char **at, const char *word)
{
	const char *after = *at;

	if (!take(&after, word) || isalpha((uint8_t)*after))
		return false;
	skip_spaces(&after);
	*at = after;
	return true;
}

static bool take_digits(const char **at, size_t least, size_t most, int *value)
{
	size_t count = min_u64(strspn(*at, DIGITS), most);

	*value = 0;
	for (size_t i = 0; i < count; i++)
		*value = *value * 10 + *(*at)++ - '0';
	return count >= least;
}

static uint64_t take_fraction_ns(const char **at)
{
	uint64_t ns = 0, unit = NS_PER_SEC;

	if (**at == '.' && isdigit((uint8_t)(*at)[1]))
		for (++*at; isdigit((uint8_t) * *at); ++*at)
			ns += (**at - '0') * (unit /= 10);
	return ns;
}

/* A decimal number, in billionths. */
static bool take_number(const char **at, uint64_t *billionths)
{
	size_t count = strspn(*at, DIGITS);
	uint64_t whole = strtoull(*at, NULL, 10);

	if (!count || whole > LAST_SECOND)
		return false;
	*at += count;
	*billionths = whole * NS_PER_SEC + take_fraction_ns(at);
	skip_spaces(at);
	return true;
}

/* In seconds; 0 if there is none. */
static uint64_t take_unit(const char **at)
{
	static const struct {
		const char *names[7];
		uint64_t seconds;
	} units[] = {
		{ { "s", "sec", "secs", "second", "seconds" }, 1 },
		{ { "m", "min", "mins", "minute", "minutes" }, 60 },
		{ { "h", "hr", "hrs", "hour", "hours" }, 3600 },
		{ { "d", "day", "days" }, DAY_S },
		{ { "w", "week", "weeks" }, 7ULL * DAY_S },
	};

	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		for (const char *const *name = units[i].names; *name; name++)
			if (take_word(at, *name))
				return units[i].seconds;
	return 0;
}

/* `10 minutes ago`, `an hour ago`, `1h30m`, `-90s`, `now-5m`. */
static bool parse_relative(const char *at, uint64_t now_ns, uint64_t *ns)
{
	__uint128_t span_ns = 0;
	bool says_now = take_word(&at, "now");

	if (says_now && !*at) {
		*ns = now_ns;
		return true;
	}
	if (!take(&at, "-") && says_now)
		return false;
	skip_spaces(&at);
	do {
		uint64_t count = NS_PER_SEC;
		bool has_count =
			take_word(&at, "a") || take_word(&at, "an") || take_number(&at, &count);
		uint64_t unit = has_count ? take_unit(&at) : 0;

		if (!unit)
			return false;
		span_ns += (__uint128_t)count * unit;
	} while (*at && !take_word(&at, "ago"));
	*ns = span_ns < now_ns ? now_ns - (uint64_t)span_ns : 0;
	return !*at;
}

/* `@1772375400`. Without the @, a small number is more likely a mistake than a day in 1970. */
static bool parse_epoch(const char *at, uint64_t *ns)
{
	bool is_marked = take(&at, "@");

	return take_number(&at, ns) && !*at && (is_marked || *ns >= NS_PER_SEC * NS_PER_SEC);
}

/* `2026-03-01` or, as in the agent's file names, `20260301`. */
static bool take_date(const char **at, struct tm *tm)
{
	if (!take_digits(at, 4, 4, &tm->tm_year))
		return false;
	bool has_dashes = take(at, "-");

	if (!take_digits(at, 2, 2, &tm->tm_mon) || (has_dashes && !take(at, "-")) ||
	    !take_digits(at, 2, 2, &tm->tm_mday))
		return false;
	tm->tm_year -= 1900;
	tm->tm_mon--;
	struct tm normal = *tm;

	timegm(&normal);
	return normal.tm_mon == tm->tm_mon && normal.tm_mday == tm->tm_mday &&
	       !isdigit((uint8_t) * *at);
}

static bool take_time(const char **at, struct tm *tm, uint64_t *fraction_ns)
{
	bool is_compact = strspn(*at, DIGITS) == strlen("HHMMSS");

	if (!take_digits(at, 1, 2, &tm->tm_hour) || !(is_compact || take(at, ":")) ||
	    !take_digits(at, 2, 2, &tm->tm_min))
		return false;
	if (is_compact || take(at, ":")) {
		if (!take_digits(at, 2, 2, &tm->tm_sec))
			return false;
		*fraction_ns = take_fraction_ns(at);
	}
	skip_spaces(at);
	return tm->tm_hour < 24 && tm->tm_min < 60 && tm->tm_sec <= 60;
}

/* All that is left: `Z`, `UTC`, `+01`, `-0530` or `+05:30`. */
static bool parse_zone(const char *at, long *offset_s)
{
	int sign = *at == '-' ? -1 : 1, hours = 0, minutes = 0;

	if (take(&at, "+") || take(&at, "-")) {
		if (!take_digits(&at, 2, 2, &hours) || ((take(&at, ":") || isdigit((uint8_t)*at)) &&
							!take_digits(&at, 2, 2, &minutes)))
			return false;
	} else if (!take(&at, "Z") && !take(&at, "UTC") && !take(&at, "GMT")) {
		return false;
	}
	skip_spaces(&at);
	*offset_s = sign * (hours * 3600L + minutes * 60L);
	return !*at && hours < 24 && minutes < 60;
}

/* A day, a time of day, or both; then perhaps a zone. */
static bool parse_calendar(const char *at, uint64_t now_ns, uint64_t *ns)
{
	bool has_date = strspn(at, DIGITS) == 4 || strspn(at, DIGITS) == 8;
	bool is_yesterday = take_word(&at, "yesterday");
	bool has_day = has_date || is_yesterday || take_word(&at, "today");
	struct tm tm = { 0 }, today;
	uint64_t fraction_ns = 0;
	long offset_s = 0;

	if (has_date && !take_date(&at, &tm))
		return false;
	bool needs_time = !has_day || (has_date && take(&at, "T"));

	skip_spaces(&at);
	if (!has_day && !strchr(at, ':'))
		return false;
	if ((needs_time || isdigit((uint8_t)*at)) && !take_time(&at, &tm, &fraction_ns))
		return false;
	if (*at && !parse_zone(at, &offset_s))
		return false;
	if (!has_date) {
		time_t now = (time_t)(now_ns / NS_PER_SEC) + offset_s;

		(*at ? gmtime_r : localtime_r)(&now, &today);
		tm.tm_year = today.tm_year;
		tm.tm_mon = today.tm_mon;
		tm.tm_mday = today.tm_mday - is_yesterday;
	}
	tm.tm_isdst = -1;
	time_t seconds = *at ? timegm(&tm) - offset_s : mktime(&tm);

	*ns = seconds < 0 ? 0 : min_u64(seconds, LAST_SECOND) * NS_PER_SEC + fraction_ns;
	return true;
}

int wallclock__parse(const char *text, uint64_t now_ns, uint64_t *ns)
{
	uint64_t result;

	tzset();
	skip_spaces(&text);
	if (!parse_relative(text, now_ns, &result) && !parse_epoch(text, &result) &&
	    !parse_calendar(text, now_ns, &result))
		return -EINVAL;
	*ns = result ?: 1;
	return 0;
}

int window__parse(const char *text, uint64_t now_ns, struct window *window)
{
	const char *dots = strstr(text, "..");

	if (!dots)
		return -EINVAL;
	AUTO(free) char *since = xstrndup(text, dots - text);
	int err = *since ? wallclock__parse(since, now_ns, &window->since_ns) : 0;

	return err || !dots[2] ? err : wallclock__parse(dots + 2, now_ns, &window->until_ns);
}

struct time_text wallclock__format(uint64_t ns)
{
	time_t seconds = (time_t)(ns / NS_PER_SEC);
	struct time_text out;
	struct tm local;

	tzset();
	strftime(out.text, sizeof(out.text), "%F %T %z", localtime_r(&seconds, &local));
	return out;
}
