// clang forgets that a section in a precompiled header is writable, and would make its variables
// constants. One more variable in that section reminds it.
[[maybe_unused]] static __BLOCK_LOCAL__ char ascendsim_block_local_is_writable;
