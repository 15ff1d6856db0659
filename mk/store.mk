LIBS := -larchive -lnettle $(LIBS)
