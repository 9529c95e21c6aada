cz_test(library SOURCES library.c LINK collizone Threads::Threads)
