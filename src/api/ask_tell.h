/* ktune_ask() and ktune_tell(): a search whose measurements the application makes. */
#pragma once

struct ask_tell;

/* Ends the search, and keeps all that it was told. Takes NULL. */
void ask_tell_free(struct ask_tell *search);
