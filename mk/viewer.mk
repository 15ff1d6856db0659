# `truestack annotate` and `truestack view`: the disassembler and the HTTP server.
LIBS += -lcapstone -levent_extra -levent_core
