/* Lets one program hold many small cases, which a test tells apart by thread name. */
#pragma once

struct scenario {
	const char *name;
	void (*run)(void);
};

/*
 * Runs the scenarios that the arguments name, each in a thread of that name. A single one runs
 * in this process. Several run in turn, each in a child. The table ends with an empty entry.
 */
int run_scenarios(const struct scenario *table, int argc, char **argv);

/* The path of another workload. The next call overwrites it. */
const char *workload_path(const char *name);
