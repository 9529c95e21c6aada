/* The crowd in Coal or FCL, whose trees have one interface: every body is placed, and the tree is refitted.
 */
#ifndef CZ_TESTS_BENCH_PEERS_REFIT_CROWD_HPP
#define CZ_TESTS_BENCH_PEERS_REFIT_CROWD_HPP

#include "tests/bench/peers/peer.hpp"

/* A Body is the peer's object, with `place` added. */
template <typename Object, typename Body, typename Tree> struct refit_crowd : peer_crowd {
    std::vector<Body> bodies;
    Tree tree;

    template <typename MakeShape>
    refit_crowd(const crowd_scene *followed, MakeShape make_shape) : peer_crowd(followed)
    {
        std::vector<decltype(make_shape(*scene->shapes))> shapes;
        for (const cz_shape_def &def : scene->shapes) {
            shapes.push_back(make_shape(def));
        }
        std::vector<Object *> pointers;
        bodies.reserve(scene->count);
        for (size_t i = 0; i < scene->count; i++) {
            pointers.push_back(&bodies.emplace_back(shapes[i % CROWD_SHAPES]));
        }
        place_bodies();
        tree.registerObjects(pointers);
        tree.setup();
    }

    void place_bodies()
    {
        for (size_t i = 0; i < bodies.size(); i++) {
            bodies[i].place(&scene->positions[3 * i], &scene->orientations[4 * i], type_of(i));
        }
    }

    void refit()
    {
        place_bodies();
        tree.update();
    }

    size_t index_of(const Object *body) const
    {
        return static_cast<const Body *>(body) - bodies.data();
    }
};

#endif
