#include "system/invoker.h"

#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* For a user who is not in /etc/passwd. sudo has usually set HOME to root's. */
static char *guess_home(uid_t uid)
{
	AUTO(free) char *usual = xasprintf("/home/%s", getenv("SUDO_USER") ?: "");
	const char *guesses[] = { getenv("SUDO_HOME"), getenv("HOME"), usual };
	struct stat info;

	for (size_t i = 0; i < ARRAY_SIZE(guesses); i++) {
		if (guesses[i] && !stat(guesses[i], &info) && info.st_uid == uid)
			return xstrdup(guesses[i]);
	}
	return NULL;
}

struct invoker *invoker__new(void)
{
	AUTO(account__free) struct account *account = NULL;
	struct invoker *invoker = xcalloc(1, sizeof(*invoker));
	const char *home = getenv("HOME");
	uid_t uid = geteuid();
	gid_t gid = getegid();
	bool is_other = sudo_user(&uid, &gid) && uid;
	AUTO(free) char *numbers = xasprintf("%u:%u", uid, gid);

	account__find(numbers, &account); /* never fails for numbers */
	if (!is_other && home && home[0])
		invoker->home = xstrdup(home);
	else
		invoker->home = account->home ? xstrdup(account->home) : guess_home(uid);
	if (is_other)
		invoker->account = MOVE(account);
	return invoker;
}

void invoker__free(struct invoker *invoker)
{
	if (!invoker)
		return;
	account__free(invoker->account);
	free(invoker->home);
	free(invoker);
}

/*
 * libc's wrappers would change every thread, so these are bare system calls. Leaving uid 0 drops
 * the effective capabilities; the real and saved ids stay, which allows the way back and keeps the
 * invoker from signalling or tracing us.
 */
struct saved_rights invoker__enter(const struct invoker *invoker)
{
	const struct account *account = invoker->account;

	if (!account || geteuid())
		return (struct saved_rights){ 0 };
	struct saved_rights rights = { .gid = getegid(), .group_count = getgroups(0, NULL) };

	rights.groups = xcalloc(rights.group_count, sizeof(gid_t));
	rights.group_count = getgroups(rights.group_count, rights.groups);
	rights.refused = syscall(SYS_setgroups, account->groups.count, account->groups.items) ||
			 syscall(SYS_setresgid, -1, account->gid, -1) ||
			 syscall(SYS_setresuid, -1, account->uid, -1);
	return rights;
}

void invoker__leave_auto(struct saved_rights *rights)
{
	if (!rights->groups)
		return;
	syscall(SYS_setresuid, -1, 0, -1);
	syscall(SYS_setresgid, -1, rights->gid, -1);
	syscall(SYS_setgroups, rights->group_count, rights->groups);
	free(rights->groups);
}
