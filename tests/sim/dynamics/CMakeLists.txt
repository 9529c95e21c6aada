cz_part(cz_test_lab SOURCES lab.c LINK cz_test_sim)

cz_test(sim_closed_forms SOURCES closed_forms.c LINK cz_test_lab)
cz_test(sim_bodies SOURCES bodies.c LINK cz_test_lab)
cz_test(sim_awkward SOURCES awkward.c LINK cz_test_lab)
cz_test(sim_outside SOURCES outside.c LINK cz_test_lab)
cz_test(sim_piles SOURCES piles.c pile.c LINK cz_test_lab)
cz_test(sim_large_pile SOURCES large_pile.c pile.c LINK cz_test_lab)
cz_test(sim_autonomous SOURCES autonomous.c pile.c LINK cz_test_lab)
