/* Java's names, from the form in class files to the one in source code. */
#pragma once

/* `long a.B.f(int, a.C[])`, from `a/B`, `f` and `(I[La/C;)J`. The caller frees it. */
char *java_method_name(const char *class_name, const char *method, const char *signature);
