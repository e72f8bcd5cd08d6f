unit_tests += {'campaign': files('test_campaign.c')}
unit_tests += {'fleet': files('test_fleet.c'), 'roster': files('test_roster.c')}
