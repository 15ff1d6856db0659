#include "system/account.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"

static bool parse_id(const char *text, uint32_t *id)
{
	uint64_t value;

	if (!text || parse_u64(text, &value) || value >= UINT32_MAX)
		return false;
	*id = value;
	return true;
}

static void read_groups(struct account *account)
{
	AUTO(fclose) FILE *file = fopen("/etc/group", "re");

	for (const struct group *group; file && (group = fgetgrent(file));) {
		for (char **member = group->gr_mem; *member; member++) {
			if (!strcmp(*member, account->name))
				vec_push(&account->groups, group->gr_gid);
		}
	}
}

static void read_passwd(struct account *account, const char *name, bool by_number)
{
	AUTO(fclose) FILE *file = fopen("/etc/passwd", "re");

	for (const struct passwd *entry; file && (entry = fgetpwent(file));) {
		if (by_number ? entry->pw_uid != account->uid : strcmp(entry->pw_name, name) != 0)
			continue;
		account->uid = entry->pw_uid;
		account->gid = entry->pw_gid;
		account->name = xstrdup(entry->pw_name);
		account->home = xstrdup(entry->pw_dir);
		read_groups(account);
		return;
	}
}

int account__find(const char *user, struct account **out)
{
	AUTO(account__free) struct account *account = xcalloc(1, sizeof(*account));
	AUTO(free) char *name = xstrdup(user);
	char *group = name;

	strsep(&group, ":");
	bool by_number = parse_id(name, &account->uid);

	account->gid = account->uid;
	read_passwd(account, name, by_number);
	if ((!by_number && !account->name) || (group && !parse_id(group, &account->gid)))
		return log_fail(
			-ENOENT,
			"no user '%s' in /etc/passwd; give a user from LDAP or the like by number, as UID:GID",
			user);
	vec_push(&account->groups, account->gid);
	*out = MOVE(account);
	return 0;
}

void account__free(struct account *account)
{
	if (!account)
		return;
	vec_free(&account->groups);
	free(account->name);
	free(account->home);
	free(account);
}

int account__become(const struct account *account)
{
	if (setgroups(account->groups.count, account->groups.items) || setgid(account->gid) ||
	    setuid(account->uid))
		return -errno;
	if (account->name) {
		setenv("HOME", account->home, true);
		setenv("USER", account->name, true);
		setenv("LOGNAME", account->name, true);
	}
	return 0;
}

bool sudo_user(uid_t *uid, gid_t *gid)
{
	if (geteuid() || !parse_id(getenv("SUDO_UID"), uid))
		return false;
	if (!parse_id(getenv("SUDO_GID"), gid))
		*gid = *uid;
	return true;
}
