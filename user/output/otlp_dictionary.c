#include "output/otlp_dictionary.h"

#include "output/otlp_resource.h"
#include "output/protobuf.h"

/* clang-format off */
enum {
	TABLE_MAPPING = 1, TABLE_LOCATION, TABLE_FUNCTION, TABLE_LINK, TABLE_STRING,
	TABLE_ATTRIBUTE, TABLE_STACK,
	MAPPING_START = 1, MAPPING_LIMIT, MAPPING_OFFSET, MAPPING_FILE, MAPPING_ATTRIBUTES,
	LOCATION_MAPPING = 1, LOCATION_ADDRESS, LOCATION_LINE, LOCATION_ATTRIBUTES,
	LINE_FUNCTION = 1, LINE_NUMBER,
	FUNCTION_NAME = 1, FUNCTION_SYSTEM_NAME, FUNCTION_FILE, FUNCTION_START_LINE,
	LINK_TRACE_ID = 1, LINK_SPAN_ID,
	ATTRIBUTE_KEY = 1, ATTRIBUTE_VALUE,
	STACK_LOCATIONS = 1,
};
/* clang-format on */

enum value_kind {
	VALUE_TEXT,
	VALUE_LIST_OF_ONE,
	VALUE_NUMBER,
};

struct attribute {
	uint32_t key; /* a string */
	uint32_t kind;
	uint32_t value; /* the number, or one of `values` */
};

static struct otlp_dictionary *dictionary_of(struct code_tables *tables)
{
	return container_of(tables, struct otlp_dictionary, tables);
}

static void put_attribute(struct otlp_dictionary *dictionary, struct bytes *indices,
			  const char *key, enum value_kind kind, uint32_t value)
{
	struct attribute attribute = { code_tables__string(&dictionary->tables, key), kind, value };
	size_t known = dictionary->attributes.count;
	uint32_t id = intern__add(&dictionary->attributes, &attribute);
	struct bytes part = { 0 };

	bytes__put_uleb(indices, id + 1);
	if (id < known)
		return;
	proto__number(&part, ATTRIBUTE_KEY, attribute.key);
	if (kind == VALUE_NUMBER)
		otlp_value__number(&part, ATTRIBUTE_VALUE, value);
	else
		(kind == VALUE_TEXT ? otlp_value__text : otlp_value__list_of_one)(
			&part, ATTRIBUTE_VALUE, strings__text(&dictionary->values, value));
	proto__close(&dictionary->message, TABLE_ATTRIBUTE, &part);
}

void otlp_dictionary__put_text(struct otlp_dictionary *dictionary, struct bytes *indices,
			       const char *key, const char *text)
{
	if (*text)
		put_attribute(dictionary, indices, key, VALUE_TEXT,
			      strings__add(&dictionary->values, text, strlen(text)));
}

void otlp_dictionary__put_list_of_one(struct otlp_dictionary *dictionary, struct bytes *indices,
				      const char *key, const char *text)
{
	if (*text)
		put_attribute(dictionary, indices, key, VALUE_LIST_OF_ONE,
			      strings__add(&dictionary->values, text, strlen(text)));
}

void otlp_dictionary__put_id(struct otlp_dictionary *dictionary, struct bytes *indices,
			     const char *key, int32_t id)
{
	if (id > 0)
		put_attribute(dictionary, indices, key, VALUE_NUMBER, id);
}

static void on_string(struct code_tables *tables, const char *text)
{
	proto__bytes(&dictionary_of(tables)->message, TABLE_STRING, text, strlen(text));
}

static void on_mapping(struct code_tables *tables, const struct code_mapping *mapping)
{
	struct bytes part = { 0 }, attributes = { 0 };

	proto__number(&part, MAPPING_START, mapping->segment.elf_vaddr);
	proto__number(&part, MAPPING_LIMIT, mapping->segment.elf_vaddr + mapping->segment.size);
	proto__number(&part, MAPPING_OFFSET, mapping->segment.file_off);
	proto__number(&part, MAPPING_FILE, mapping->file);
	otlp_dictionary__put_text(dictionary_of(tables), &attributes,
				  "process.executable.build_id.gnu", mapping->build_id);
	proto__close(&part, MAPPING_ATTRIBUTES, &attributes);
	proto__close(&dictionary_of(tables)->message, TABLE_MAPPING, &part);
}

static void on_function(struct code_tables *tables, uint32_t id,
			const struct code_function *function)
{
	struct bytes part = { 0 };

	proto__number(&part, FUNCTION_NAME, function->name);
	proto__number(&part, FUNCTION_SYSTEM_NAME, function->system_name);
	proto__number(&part, FUNCTION_FILE, function->file);
	proto__number(&part, FUNCTION_START_LINE, function->start_line);
	proto__close(&dictionary_of(tables)->message, TABLE_FUNCTION, &part);
}

/* "" where it is not known, as for code that only a perf map names. */
static const char *frame_type(const struct code_tables *tables, const struct named_frame *frame)
{
	static const char *const of_language[LANGUAGE_COUNT] = {
		[LANGUAGE_JAVA] = "jvm",  [LANGUAGE_PYTHON] = "cpython",
		[LANGUAGE_PHP] = "php",	  [LANGUAGE_JAVASCRIPT] = "v8js",
		[LANGUAGE_RUBY] = "ruby",
	};
	const struct catalog *catalog = tables->catalog;
	struct dso dso = catalog__dso(catalog, catalog__frame(catalog, frame->frame).dso);
	uint32_t look = names__function(&tables->profile->names, frame->function).look;

	if (dso.kind == DSO_LANGUAGE)
		return of_language[language__of_object(catalog__string(catalog, dso.name))] ?: "";
	if ((look & LOOK_KIND_MASK) == LOOK_KERNEL)
		return "kernel";
	return dso_kind__has_no_file(dso.kind) ? "" : "native";
}

static void on_location(struct code_tables *tables, const struct code_location *location)
{
	struct bytes part = { 0 }, inner = { 0 };

	proto__number(&part, LOCATION_MAPPING, location->mapping);
	proto__number(&part, LOCATION_ADDRESS, location->address);
	vec_for_each(line, &location->lines) {
		proto__number(&inner, LINE_FUNCTION, line->function);
		proto__number(&inner, LINE_NUMBER, line->frame.line);
		proto__nest(&part, LOCATION_LINE, &inner);
	}
	otlp_dictionary__put_text(dictionary_of(tables), &inner, "profile.frame.type",
				  frame_type(tables, &location->lines.items[0].frame));
	proto__close(&part, LOCATION_ATTRIBUTES, &inner);
	proto__close(&dictionary_of(tables)->message, TABLE_LOCATION, &part);
}

uint32_t otlp_dictionary__stack(struct otlp_dictionary *dictionary, uint32_t stack)
{
	struct bytes part = { 0 }, locations = { 0 };
	uint32_t id = u64map__get(&dictionary->stacks, stack);

	if (id)
		return id;
	code_tables__put_stack(&dictionary->tables, stack, &locations);
	proto__close(&part, STACK_LOCATIONS, &locations);
	proto__close(&dictionary->message, TABLE_STACK, &part);
	id = dictionary->stacks.count + 1;
	u64map__set(&dictionary->stacks, stack, id);
	return id;
}

/* Entry 0 of each table means "none". */
void otlp_dictionary__init(struct otlp_dictionary *dictionary, const struct catalog *catalog,
			   const struct profile *profile)
{
	static const struct code_format format = { on_string, on_mapping, on_function,
						   on_location };
	static const uint32_t tables[] = { TABLE_MAPPING, TABLE_LOCATION, TABLE_FUNCTION,
					   TABLE_ATTRIBUTE, TABLE_STACK };
	static const uint8_t zeros[16];
	struct bytes link = { 0 };

	*dictionary = (struct otlp_dictionary){ .attributes = INTERN_OF(struct attribute) };
	code_tables__init(&dictionary->tables, &format, catalog, profile);
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		proto__bytes(&dictionary->message, tables[i], NULL, 0);
	proto__bytes(&link, LINK_TRACE_ID, zeros, 16);
	proto__bytes(&link, LINK_SPAN_ID, zeros, 8);
	proto__close(&dictionary->message, TABLE_LINK, &link);
}

void otlp_dictionary__release(struct otlp_dictionary *dictionary)
{
	code_tables__release(&dictionary->tables);
	vec_free(&dictionary->message);
	intern__clear(&dictionary->attributes);
	strings__clear(&dictionary->values);
	u64map__clear(&dictionary->stacks);
}
