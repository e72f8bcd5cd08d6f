unit_tests += {'campaign': files('test_campaign.c')}
