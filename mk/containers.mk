LIBS := -ljson-c $(LIBS)
