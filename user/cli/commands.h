/* The subcommands. Each takes its own name as argv[0] and returns the exit status. */
#pragma once

enum {
	EXIT_USAGE = 2
};

#define DEFAULT_RECORDING "truestack.data"

int cmd_record(int argc, char **argv);
int cmd_report(int argc, char **argv);
int cmd_annotate(int argc, char **argv);
int cmd_view(int argc, char **argv);
int cmd_script(int argc, char **argv);
int cmd_events(int argc, char **argv);
int cmd_export(int argc, char **argv);
int cmd_top(int argc, char **argv);
int cmd_diff(int argc, char **argv);
int cmd_archive(int argc, char **argv);
int cmd_cache(int argc, char **argv);
int cmd_agent(int argc, char **argv);
int cmd_doctor(int argc, char **argv);
