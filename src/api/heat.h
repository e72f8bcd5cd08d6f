/*
 * ktune_ask() and ktune_tell(): a search whose measurements the application makes. The campaign
 * expects to be the caller, so it has a thread, and both functions wait until that is at rest.
 */
#pragma once

struct heat;

/* Ends the search, and keeps all that it was told. Takes NULL. */
void heat_free(struct heat *heat);
