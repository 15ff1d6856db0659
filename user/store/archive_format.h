/* The names in an archive of ours. docs/files.md describes the format. */
#pragma once

#define ARCHIVE_TOP "truestack-archive/"
#define ARCHIVE_VERSION_NAME ARCHIVE_TOP "version"
#define ARCHIVE_VERSION "1\n"
#define ARCHIVE_RECORDING_NAME ARCHIVE_TOP "recording.data"
/* Then BUILD-ID/ROLE-NUMBER/NAME. */
#define ARCHIVE_FILES ARCHIVE_TOP "files/"

#define ARCHIVE_MAX_FILES 16384
