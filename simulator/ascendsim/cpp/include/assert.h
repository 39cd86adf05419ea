// The C library defines assert anew each time this is included, so the kernel's form is put back.
#include_next <assert.h>

#ifdef ascendc_assert
#undef assert
#define assert ascendc_assert
#endif
