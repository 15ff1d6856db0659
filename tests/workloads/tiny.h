#pragma once

/* Does nothing, in another library, so that much of the time of a call goes to the PLT stub. */
void tiny(void);
