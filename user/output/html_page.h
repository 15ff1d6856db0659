/* A page that needs nothing else: styles, scripts and data in one file, which may load no other. */
#pragma once

#include "output/markup.h"

struct html_page {
	const char *title; /* any bytes */
	const char *style, *body, *modules; /* trusted; they follow the files of html/common */
	/*
	 * JSON, then optionally a NUL and LEB128 numbers, for the scripts' loadData(). It is stored
	 * compressed and in base64, so no text in it can be taken for markup.
	 */
	const void *data;
	size_t data_size;
	bool may_fetch; /* from the server that it came from, and no other */
};

/* Write errors are left in the stream. */
void html_page__write(const struct html_page *page, FILE *out);
