cz_test(text SOURCES text.c LINK cz_text_values cz_test_process)
