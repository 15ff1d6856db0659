# shellcheck shell=bash
# Downloads packages of other Debian suites without touching the system's apt setup.

# Downloads outlive the checkout, so that a fresh clone does not fetch them again.
# shellcheck disable=SC2034 # for the scripts that source this file
download_cache=${XDG_CACHE_HOME:-$HOME/.cache}/truestack-dev

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

# debian_mirror SUITE: the address of the mirror that this machine already uses for such a suite.
debian_mirror() {
	local label=Debian
	[[ $1 != *-security ]] || label=Debian-Security
	# shellcheck disable=SC2016 # apt expands the field
	apt-get indextargets --format '$(REPO_URI)' "Label: $label" 'Identifier: Packages' | sed -n 1p
}

# private_apt DIR TOOL ARGUMENT...: runs apt-get or apt-cache on the lists in DIR, as if no
# package were installed.
private_apt() {
	local dir=$1 tool=$2
	shift 2
	"$tool" -o "Dir::Etc::sourcelist=$dir/sources.list" -o Dir::Etc::sourceparts=- \
		-o "Dir::State::lists=$dir/lists" -o Dir::State::status=/dev/null \
		-o "Dir::State::extended_states=$dir/extended_states" -o "Dir::Cache=$dir/cache" \
		-o "APT::Sandbox::User=$(id -un)" -o Acquire::Languages=none -o Acquire::Retries=3 \
		-o Debug::NoLocking=1 "$@"
}

# private_apt_init DIR SUITE...: fetches the package lists of the suites into DIR.
private_apt_init() {
	local dir=$1 mirror suite
	shift
	mkdir -p "$dir/lists/partial" "$dir/cache/archives/partial"
	for suite; do
		mirror=$(debian_mirror "$suite")
		[ -n "$mirror" ] || die "apt knows no mirror for $suite; run 'apt-get update' and try again"
		echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
	done >"$dir/sources.list"
	private_apt "$dir" apt-get -qq --error-on=any update
}
