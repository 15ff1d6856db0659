#include <unistd.h>

#include "fleet/credentials.h"
#include "fleet/http.h"
#include "fleet/services.h"
#include "recording/tape.h"

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

static const struct pairs no_labels;

/* Makes the requests too, unless `requests` is NULL. */
static struct service_profiles profiles_of(struct tape *tape, struct push_requests *requests)
{
	struct service_profiles profiles = { 0 };

	tape__finish(tape);
	for (int pass = 0; pass < 1 + !!requests; pass++) {
		AUTO(reader__free) struct reader *reader = NULL;

		lseek(tape->fd, 0, SEEK_SET);
		assert_int_equal(reader__new(tape->fd, "tape", NULL, 0, &reader), 0);
		const struct packing packing = { reader, &no_labels, 0, DEFAULT_PART_LIMITS };

		assert_int_equal(pass ? pyroscope_protocol.pack(&packing, requests)
				      : service_profiles__read(&profiles, &packing),
				 0);
	}
	tape__release(tape);
	return profiles;
}

static void a_service_is_a_unit_a_container_or_a_process(void **state)
{
	static const struct {
		const char *cgroup, *comm, *service;
		int32_t pid, tid;
	} cases[] = {
		{ "/system.slice/nginx.service", "x", "nginx", 5, 5 },
		{ "/system.slice/docker-" ID ".scope", "x", "docker:0123456789ab", 6, 6 },
		{ "/system.slice/batch.scope", "x", "batch", 7, 7 },
		{ "/user.slice/user-0.slice/session-4.scope", "worker", "java", 10, 11 },
		{ "", "a\n\xff", "a__", 12, 12 },
		{ "/", "kworker/0:1", "kernel", 3, 3 },
	};
	struct tape tape;

	tape__start(&tape, 1);
	tape__put(&tape, (struct event){ EVENT_EXEC, false, 10, 10, .exec = { "java", "/java" } });
	tape__put(&tape, (struct event){ EVENT_FORK, true, 3, 3, .fork = { 2, 2 } });
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct event event = tape__sample(&tape, cases[i].pid, cases[i].comm, "app:main");

		event.tid = cases[i].tid;
		event.sample.cgroup = cases[i].cgroup;
		if (event.pid == 3) {
			event.sample.kernel_stack = event.sample.user_stack;
			event.sample.user_stack = 0;
		}
		tape__put(&tape, event);
	}
	AUTO(service_profiles__release) struct service_profiles profiles = profiles_of(&tape, NULL);

	assert_int_equal(profiles.count, ARRAY_SIZE(cases));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_string_equal(profiles.items[i].origin.service, cases[i].service);
}

static struct service_profiles distinct_stacks(size_t count, int name_length,
					       struct push_requests *requests)
{
	struct tape tape;

	tape__start(&tape, 1);
	for (size_t i = 0; i < count; i++) {
		AUTO(free) char *stack = xasprintf("a:f%0*zu;a:g%zu", name_length, i / 8, i % 8);

		tape__put(&tape, tape__sample(&tape, 10, "app", stack));
	}
	return profiles_of(&tape, requests);
}

static void a_profile_is_split_at_16000_stacks(void **state)
{
	AUTO(service_profiles__release)
	struct service_profiles full = distinct_stacks(16000, 1, NULL);
	AUTO(service_profiles__release)
	struct service_profiles over = distinct_stacks(16001, 1, NULL);

	assert_int_equal(full.count, 1);
	assert_int_equal(over.count, 2);
}

static void no_request_comes_near_the_burst_limit(void **state)
{
	AUTO(push_requests__release) struct push_requests requests = { 0 };
	AUTO(service_profiles__release)
	struct service_profiles all = distinct_stacks(12000, 3000, &requests);
	size_t total = 0, at = 0;

	vec_for_each(request, &requests) {
		size_t size = 0;

		assert_true(request->end > at);
		while (at < request->end)
			size += all.items[at++].plain_size;
		assert_true(size < MIB + 64 * KIB);
		total += size;
	}
	assert_int_equal(at, all.count);
	assert_true(total > 4 * MIB);
}

static void labels_follow_the_servers_rules(void **state)
{
	static const char *const bad[] = { "",	    "a",     "a=",     "=b",	 "1a=b",
					   "a-b=c", "__a=b", "a=\xff", "a=b\nc", "zone=again" };
	AUTO(pairs__release) struct pairs labels = { 0 };

	assert_null(protocol__add_label(&pyroscope_protocol, &labels, "zone=a=b"));
	assert_null(protocol__add_label(&pyroscope_protocol, &labels, "zon=é"));
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_non_null(protocol__add_label(&pyroscope_protocol, &labels, bad[i]));
}

static void the_last_response_counts(void **state)
{
	static const struct {
		const char *output, *body;
		int status, retry_after_s;
	} cases[] = {
		{ "HTTP/1.1 100 Continue\r\n\r\nHTTP/2 429 \r\nretry-after: 7\r\n\r\nslow", "slow",
		  429, 7 },
		{ "HTTP/1.0 400 No\n\nHTTP/1.1 200 OK\n\n", "HTTP/1.1 200 OK\n\n", 400, 0 },
		{ "HTTP/1.1 503 x\r\nRetry-After: Fri, 31 Dec 1999 23:59:59 GMT", "", 503, 0 },
		{ "HTTP/1.1 503 x\r\nRetry-After: -1\r\n\r\n", "", 503, 0 },
		{ "HTTP/1.1 100 Continue\r\n\r\n", "", 0, 0 },
		{ "", "", 0, 0 },
	};
	static struct http_reply reply;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		reply.size = snprintf(reply.text, sizeof(reply.text), "%s", cases[i].output);
		http_reply__parse(&reply);
		assert_int_equal(reply.status, cases[i].status);
		assert_int_equal(reply.retry_after_s, cases[i].retry_after_s);
		assert_string_equal(reply.text, cases[i].body);
	}
}

static void a_password_is_encoded_and_blotted_out(void **state)
{
	static const char *const cases[][2] = { { "pw", "dTpwdw==" },
						{ "pwd", "dTpwd2Q=" },
						{ "pwd\xff", "dTpwd2T/" } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct credentials credentials = { .user = "u" };
		AUTO(free) char *wanted = xasprintf("Authorization: Basic %s\n", cases[i][1]);
		AUTO(free) char *echo = xasprintf("%s %s", cases[i][0], cases[i][1]);

		setenv(PASSWORD_VARIABLE, cases[i][0], 1);
		assert_int_equal(credentials__load(&credentials), 0);
		AUTO(free) char *header = credentials__headers(&credentials);

		assert_string_equal(header, wanted);
		credentials__redact(&credentials, echo);
		assert_int_equal(strspn(echo, "* "), strlen(echo));
		credentials__release(&credentials);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_service_is_a_unit_a_container_or_a_process),
		cmocka_unit_test(a_profile_is_split_at_16000_stacks),
		cmocka_unit_test(no_request_comes_near_the_burst_limit),
		cmocka_unit_test(labels_follow_the_servers_rules),
		cmocka_unit_test(the_last_response_counts),
		cmocka_unit_test(a_password_is_encoded_and_blotted_out),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
