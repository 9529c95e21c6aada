cz_test(library SOURCES library.c LINK collizone Threads::Threads)

cz_test(library_watching SOURCES watching.c LINK collizone)
