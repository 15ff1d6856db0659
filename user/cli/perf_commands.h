/* What to tell somebody who types a command of perf that truestack does not have. */
#pragma once

/* What to type instead, to follow a semicolon; NULL for any other word. */
const char *perf_command_advice(const char *word);
