/* URDF and SRDF files to models. */
#include <collizone/urdf.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/base/memory.h"
#include "tests/support/process.h"
#include "tests/support/test.h"

#define BALL "<collision><geometry><sphere radius='0.1'/></geometry></collision>"
#define LINK(name) "<link name='" name "'>" BALL "</link>\n"
#define BARE(name) "<link name='" name "'/>\n"
#define JOINT(name, type, parent, child, more)                                                               \
    "<joint name='" name "' type='" type "'><parent link='" parent "'/><child link='" child "'/>" more       \
    "</joint>\n"
#define TURNS(parent, child) JOINT(child, "continuous", parent, child, "")
#define FIXED(parent, child) JOINT(child, "fixed", parent, child, "")
#define ROBOT(text) "<robot name='r'>\n" text "</robot>\n"
#define SHAPED(geometry)                                                                                     \
    ROBOT("<link name='a'><collision><geometry>" geometry "</geometry></collision></link>")
#define TWO(type, more) ROBOT(LINK("a") LINK("b") JOINT("j", type, "a", "b", more))

static const char tetrahedra[] =
    "o first\nv 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4\n"
    "o second\nv 3 0 0\nv 4 0 0\nv 3 1 0\nv 3 0 1\nf 5 7 6\nf 5 6 8\nf 6 7 8\nf 7 5 8\n";

static cz_error error;
static cz_urdf_def def;
static cz_urdf *urdf;
static const cz_model *model;

static void set_up(void)
{
    static const char *const names[] = {"parts"};
    static const char *const folders[] = {"store"};
    cz_test_folder_enter();
    ck_assert(mkdir("store", 0777) == 0 && mkdir("urdf", 0777) == 0);
    cz_test_write("store/two.obj", tetrahedra);
    cz_urdf_def_init(&def, sizeof def);
    def.path = "urdf/r.urdf";
    def.package_names = names;
    def.package_folders = folders;
    def.package_count = 1;
}

static void tear_down(void)
{
    cz_urdf_free(urdf);
    cz_test_folder_leave();
}

static cz_status load(const char *text)
{
    cz_urdf_free(urdf);
    urdf = NULL;
    cz_test_write(def.path, text);
    cz_status status = cz_urdf_load(&def, &urdf, &error);
    model = urdf ? cz_urdf_model(urdf) : NULL;
    return status;
}

static cz_pose pose_of(const char *link, const double *values)
{
    cz_pose poses[16];
    ck_assert_uint_le(cz_model_link_count(model), CZ_COUNT_OF(poses));
    ck_assert_ok(cz_model_place(model, NULL, values, 1, poses, &error));
    return poses[cz_model_find_link(model, link)];
}

static void expect_at(const char *link, const double *values, double x, double y, double z)
{
    cz_pose pose = pose_of(link, values);
    ck_assert_msg(hypot(hypot(pose.position[0] - x, pose.position[1] - y), pose.position[2] - z) < 1e-14,
                  "%s is at %.17g %.17g %.17g", link, pose.position[0], pose.position[1], pose.position[2]);
}

static const char *ignored_pairs(void)
{
    const char *text = "";
    const uint32_t *pair = cz_model_ignored(model);
    for (size_t i = 0; i < cz_model_ignored_count(model); i++, pair += 2) {
        text = cz_test_format("%s%s%s-%s", text, i ? " " : "", cz_model_link(model, pair[0])->name,
                              cz_model_link(model, pair[1])->name);
    }
    return text;
}

/* From a point to a link's shape, in its frame. */
static double distance_to(size_t link, double x, double y, double z)
{
    cz_shape *shapes[2];
    cz_contact contact;
    ck_assert_ok(cz_shape_create(cz_model_link(model, link)->shape, &shapes[0], &error));
    ck_assert_ok(
        cz_shape_create(&(cz_shape_def){sizeof(cz_shape_def), .type = CZ_SHAPE_SPHERE}, &shapes[1], &error));
    ck_assert_ok(cz_shape_contact(shapes[0], &(cz_pose){.orientation[3] = 1}, shapes[1],
                                  &(cz_pose){{x, y, z}, {0, 0, 0, 1}}, &contact, &error));
    cz_shape_free(shapes[0]);
    cz_shape_free(shapes[1]);
    return contact.distance;
}

START_TEST(roll_pitch_and_yaw_are_about_fixed_axes)
{
    ck_assert_ok(load(ROBOT(BARE("a") BARE("b") BARE("c")
                                JOINT("j", "fixed", "a", "b", "<origin xyz='1 2 3' rpy='0.3 -0.7 2.1'/>")
                                    JOINT("k", "fixed", "b", "c", "<origin xyz='0 0 1'/>"))));
    double roll = 0.3;
    double pitch = -0.7;
    double yaw = 2.1;
    expect_at("c", NULL, 1 + cos(yaw) * sin(pitch) * cos(roll) + sin(yaw) * sin(roll),
              2 + sin(yaw) * sin(pitch) * cos(roll) - cos(yaw) * sin(roll), 3 + cos(pitch) * cos(roll));
}
END_TEST

START_TEST(any_angle_turns_as_the_c_library_says)
{
    ck_assert_ok(load(TWO("continuous", "<axis xyz='0 0 -2'/>")));
    for (int i = -3000; i <= 3000; i++) {
        double angle = i * (i % 7 ? 0.0137 : 313.7);
        cz_pose pose = pose_of("b", &angle);
        ck_assert(fabs(pose.orientation[2] + sin(angle / 2)) < 4e-16 &&
                  fabs(pose.orientation[3] - cos(angle / 2)) < 4e-16);
    }
}
END_TEST

/* The links are written in another order than the tree's, and the first mimic before its leader. */
START_TEST(joints_rest_within_their_limits_and_mimics_follow)
{
    ck_assert_ok(load(ROBOT(
        BARE("d") BARE("c") BARE("b") BARE("a") JOINT(
            "first", "prismatic", "a", "b", "<axis xyz='0 0 1'/><mimic joint='second' multiplier='3'/>")
            JOINT("second", "prismatic", "b", "c", "<mimic joint='third' multiplier='-2' offset='1'/>") JOINT(
                "third", "prismatic", "c", "d", "<axis xyz='0 1 0'/><limit lower='0.25' upper='2'/>"))));
    ck_assert_uint_eq(cz_model_joint_count(model), 1);
    ck_assert_double_eq(cz_model_rest(model)[0], 0.25);
    expect_at("d", (double[]){2}, -3, 2, -9);
    ck_assert_ok(cz_model_check(model, (double[]){2 + 1e-7}, &error));
    ck_assert_refused(cz_model_check(model, (double[]){2.01}, &error), CZ_ERROR_INVALID,
                      "joint \"third\" is at 2.01, outside its limits of 0.25 to 2 metres");
    uint32_t joint = 0;
    ck_assert_refused(cz_model_find_joint(model, "first", &joint, &error), CZ_ERROR_INVALID,
                      "mimics \"second\"");
    ck_assert_refused(cz_model_find_joint(model, "x", &joint, &error), CZ_ERROR_NOT_FOUND,
                      "the robot has third");
}
END_TEST

START_TEST(a_joint_of_several_freedoms_becomes_several)
{
    def.mount = CZ_MOUNT_FLOATING;
    ck_assert_ok(load(TWO("planar", "<origin xyz='1 0 0'/><axis xyz='1 0 0'/>")));
    ck_assert_uint_eq(cz_model_joint_count(model), 9);
    uint32_t joint = 0;
    ck_assert_ok(cz_model_find_joint(model, "j/theta", &joint, &error));
    ck_assert_uint_eq(joint, 8);
    expect_at("b", (double[]){10, 20, 30, M_PI / 2, 0, 0, 2, 3, 1}, 8, 21, 33);
    ck_assert_str_eq(ignored_pairs(), "a-b");
    ck_assert(cz_model_link_moves(model, (size_t)cz_model_find_link(model, "a")));
}
END_TEST

static const struct {
    const char *text, *pairs;
} neighbours[] = {
    {ROBOT(LINK("a") LINK("b") LINK("c") TURNS("a", "b") TURNS("b", "c")), "a-b b-c"},
    {ROBOT(LINK("a") BARE("x") BARE("y") LINK("b") TURNS("a", "x") TURNS("x", "y") FIXED("y", "b")), "a-b"},
    {ROBOT(LINK("a") LINK("b") LINK("c") LINK("d") TURNS("a", "b") FIXED("b", "c") FIXED("c", "d")),
     "a-b b-c b-d c-d"},
    {ROBOT(LINK("a") BARE("x") LINK("b") LINK("c") TURNS("a", "x") FIXED("x", "b") TURNS("x", "c")),
     "a-b b-c"},
    {ROBOT(BARE("x") LINK("a") LINK("b") TURNS("x", "a") TURNS("x", "b")), ""},
};

START_TEST(adjacent_links_are_ignored)
{
    ck_assert_ok(load(neighbours[_i].text));
    ck_assert_str_eq(ignored_pairs(), neighbours[_i].pairs);
}
END_TEST

START_TEST(an_srdf_disables_more)
{
    def.srdf = "r.srdf";
    cz_test_write("r.srdf",
                  ROBOT("<disable_collisions link1='c' link2='b'/>\n"
                        "<disable_collisions link1='a' link2='gone'/>\n"
                        "<disable_default_collisions link='d'/><enable_collisions link1='d' link2='b'/>"));
    const char *star = ROBOT(BARE("x") LINK("a") LINK("b") LINK("c") LINK("d") TURNS("x", "a") TURNS("x", "b")
                                 TURNS("x", "c") TURNS("x", "d"));
    ck_assert_ok(load(star));
    ck_assert_str_eq(ignored_pairs(), "a-d b-c c-d");
    ck_assert_uint_eq(cz_urdf_warning_count(urdf), 1);
    ck_assert_ptr_nonnull(strstr(cz_urdf_warning(urdf, 0), "r.srdf:3: the URDF has no link \"gone\""));
    def.srdf = def.path;
    ck_assert_refused(load(star), CZ_ERROR_INVALID, "this is a URDF; expected an SRDF");
}
END_TEST

/* The mesh is mirrored and doubled along x, turned a quarter about z, and raised by 1. */
START_TEST(a_mesh_is_a_hull_its_objects_hulls_or_its_triangles)
{
    static const cz_shape_type kinds[] = {CZ_SHAPE_CONVEX, CZ_SHAPE_COMPOUND, CZ_SHAPE_MESH};
    def.meshes = kinds[_i];
    ck_assert_ok(load(
        ROBOT("<link name='a'><visual><geometry><mesh filename='package://gone/a.dae'/></geometry></visual>"
              "<collision><origin xyz='0 0 1' rpy='0 0 1.5707963267948966'/><geometry>"
              "<mesh filename='package://parts/two.obj' scale='-2 1 1'/></geometry></collision>"
              "<collision><origin xyz='9 0 0' rpy='0 1.5707963267948966 0'/><geometry>"
              "<cylinder radius='1' length='4'/></geometry></collision></link>" LINK("b") TURNS("a", "b"))));
    ck_assert_double_eq_tol(distance_to(0, 0, -9, 1), 1, 1e-9);
    ck_assert_double_eq_tol(distance_to(0, 0, -4, 1), _i ? 2 : 0, 1e-5);
    ck_assert_double_lt(distance_to(0, -0.1, -0.2, 1.1), 0);
    ck_assert_double_eq_tol(distance_to(_i == 2, 12, 0, 0), 1, 1e-6);
    ck_assert_str_eq(ignored_pairs(), _i == 2 ? "a-a/primitives a-b a/primitives-b" : "a-b");
    ck_assert_str_eq(cz_urdf_file(urdf, 1), "store/two.obj");
}
END_TEST

START_TEST(a_mesh_is_found_by_every_kind_of_address)
{
    char *store = realpath("store", NULL);
    const char *addresses[] = {"../store/two.obj", "package:///parts/two.obj",
                               cz_test_format("%s/two.obj", store),
                               cz_test_format("file://%s/two.obj", store)};
    free(store);
    for (size_t i = 0; i < CZ_COUNT_OF(addresses); i++) {
        ck_assert_ok(load(cz_test_format(SHAPED("<mesh filename='%s' scale='2'/>"), addresses[i])));
        ck_assert_double_eq_tol(distance_to(0, 9, 0, 0), 1, 1e-9);
    }
}
END_TEST

START_TEST(a_file_may_be_as_people_save_it)
{
    ck_assert_ok(
        load("\xef\xbb\xbf\r\n<!-- ---- caf\xe9 ---- -->\r\n<?xml version='1.0'?>\r\n"
             "<robot name='r' xmlns:xacro='http://www.ros.org/wiki/xacro'>\r\n"
             "<gazebo><x y='$(find z)'><![CDATA[ <!-- ]]></x></gazebo>\r\n"
             "<link name='\xc3\xa9paule'><collision><origin xzy='1 2 3' xyz=' +1e0\t.0\r\n-0. '/>\r\n"
             "<geometry><sphere radius='0.5 '/></geometry></collision></link></robot>"));
    ck_assert_double_eq(distance_to((size_t)cz_model_find_link(model, "\xc3\xa9paule"), 3, 0, 0), 1.5);
    ck_assert_ptr_nonnull(strstr(cz_urdf_warning(urdf, 0), "r.urdf:6: <origin> has \"xzy\""));
}
END_TEST

START_TEST(a_file_is_utf_8_whatever_it_declares)
{
    static const char *const labels[] = {"ASCII", "utf8", "utf-16", "windows-1252"};
    for (size_t i = 0; i < CZ_COUNT_OF(labels); i++) {
        ck_assert_ok(load(
            cz_test_format("<?xml version='1.0' encoding='%s'?>" ROBOT(LINK("\xc3\xa9paule")), labels[i])));
        ck_assert_int_eq(cz_model_find_link(model, "\xc3\xa9paule"), 0);
    }
    ck_assert_refused(load(ROBOT(LINK("\xe9paule"))), CZ_ERROR_INVALID, "check that the file is UTF-8");
}
END_TEST

static const struct {
    const char *text, *words;
} doubts[] = {
    {TWO("revolute", ""), "r.urdf:4: joint \"j\" has no <limit>"},
    {TWO("prismatic", "<limit lower='0' upper='-1'/>"), "a lower limit above its upper one"},
    {TWO("revolute", "<limit effort='1'/>"), "both limits at 0"},
    {ROBOT(BARE("a")), "touches nothing"},
    {SHAPED("<mesh filename=''/>"), "has no geometry"},
    {SHAPED("<sphere radius='1'/><sphere radius='2'/>"), "only the first shape"},
    {ROBOT("<link name='a'><colision/></link>"), "did you mean \"collision\"?"},
    {ROBOT("<link name='a'><collision><orgin/></collision></link>"), "did you mean \"origin\"?"},
    {SHAPED("<mesh filename='../store/two.obj' scal='2 2 2'/>"), "did you mean \"scale\"?"},
    {TWO("continuous", "<dynamics/><calibration/><axes xyz='0 0 1'/>"), "r.urdf:4: \"axes\" is not read"},
    {TWO("continuous", "<axis>0 0 1</axis>"), "<axis> has no \"xyz\", so it is 1 0 0"},
    {TWO("revolute", "<limit effort='1' velocity='1' lower='-1' uper='1'/>"), "did you mean \"upper\"?"},
    {ROBOT(LINK("a") LINK("b") LINK("c") TURNS("a", "b")
               JOINT("j", "continuous", "a", "c", "<mimic joint='b' multipler='2'/>")),
     "did you mean \"multiplier\"?"},
};

START_TEST(a_likely_mistake_gets_a_warning)
{
    ck_assert_ok(load(doubts[_i].text));
    ck_assert_msg(strstr(cz_urdf_warning(urdf, 0), doubts[_i].words), "%s", cz_urdf_warning(urdf, 0));
}
END_TEST

static const struct {
    const char *text, *words;
} mistakes[] = {
    {SHAPED("<mesh filename='gone.stl'/>"), "r.urdf:2: the mesh urdf/gone.stl is missing; put it there"},
    {SHAPED("<mesh filename='package://parts/gone.stl'/>"), "store/gone.stl is missing"},
    {SHAPED("<mesh filename='package://part/a.stl'/>"),
     "unknown package \"part\": give its folder, as in packages: {part: FOLDER}; did you mean \"parts\"?"},
    {SHAPED("<mesh filename='package://store/two.obj'/>"), "/store}"},
    {SHAPED("<mesh filename='https://example.org/a.stl'/>"), "is not fetched"},
    {SHAPED("<mesh filename='$(find parts)/two.obj'/>"), "this is a xacro file; expand it first"},
    {SHAPED("<sphere radius='${r}'/>"), "radius=\"${r}\" shows that this is a xacro file"},
    {ROBOT("\n<xacro:include filename='arm.xacro'/>"),
     "r.urdf:3: <xacro:include> shows that this is a xacro file"},
    {SHAPED("<mesh filename='../store/two.obj' scale='1 0 1'/>"), "\"scale\" has a zero"},
    {SHAPED("<box size='1 2'/>"), "expected 3 numbers with spaces between"},
    {SHAPED("<box size='1 2 3 4'/>"), "expected 3 numbers"},
    {SHAPED("<sphere radius='0,5'/>"), "a point for decimals"},
    {SHAPED("<sphere radius='nan'/>"), "expected 1 number"},
    {SHAPED("<sphere radius='-1'/>"), "radius"},
    {SHAPED("<cylinder radius='1'/>"), "<cylinder> needs a \"length\""},
    {SHAPED("<torus/>"), "unknown geometry <torus>"},
    {ROBOT(BARE("a") BARE("b") BARE("c") TURNS("a", "b") TURNS("b", "c")
               JOINT("back", "fixed", "c", "b", "")),
     "r.urdf:7: joint \"back\" closes a loop: link \"b\" is already the child of joint \"b\", on line 5"},
    {ROBOT(BARE("r") BARE("a") BARE("b") TURNS("a", "b") TURNS("b", "a")),
     "r.urdf:6: a loop of joints leads from link \"a\" back to it: \"a\", \"b\"; a URDF is a tree"},
    {ROBOT(BARE("a") TURNS("a", "a")), "a loop of joints"},
    {ROBOT(BARE("a") BARE("b")), "r.urdf:3: links \"a\" and \"b\" both have no parent"},
    {ROBOT(BARE("a") BARE("a")), "r.urdf:3: duplicate link \"a\"; line 2"},
    {ROBOT(BARE("a") BARE("b") TURNS("a", "b") TURNS("a", "b")), "duplicate joint \"b\""},
    {ROBOT(BARE("base") BARE("b") TURNS("bse", "b")),
     "which is no link of this file; did you mean \"base\"?"},
    {ROBOT(BARE("a") "<joint name='j' type='fixed'/>"), "needs a <parent link=\"NAME\"/>"},
    {TWO("hinge", ""), "has the type \"hinge\"; expected revolute"},
    {TWO("continuous", "<axis xyz='0 0 0'/>"), "r.urdf:4: link \"b\": the axis is zero"},
    {TWO("continuous", "<mimic joint='other'/>"), "mimics \"other\", which is no joint"},
    {TWO("continuous", "<mimic joint='j'/>"), "joint \"j\" is in a loop of mimics"},
    {ROBOT("<group name='arm'/>"), "this is an SRDF"},
    {"<sdf/>", "the file has a <sdf>; expected a <robot>"},
    {"\n\n<robot>\n<link name='a'>", "r.urdf:4: the XML is cut off or damaged"},
    {" \n", "the file is empty"},
    {"\nmy robot\n<robot/>", "r.urdf:2: there is text outside the <robot>"},
    {"<!DOCTYPE robot [<!ENTITY a 'b'>]><robot/>", "the DOCTYPE has declarations"},
};

START_TEST(a_mistake_is_named_with_its_line)
{
    ck_assert_int_ne(load(mistakes[_i].text), CZ_OK);
    ck_assert_msg(strstr(error.message, mistakes[_i].words), "%s", error.message);
}
END_TEST

static cz_status load_repeated(const char *format, int count)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    fputs("<robot>", stream);
    for (int i = 0; i < count; i++) {
        fprintf(stream, "%s%d'%s>", format, i, format[1] == 'l' ? "/" : "");
    }
    fputs("</robot>", stream);
    fclose(stream);
    cz_status status = load(text);
    free(text);
    return status;
}

START_TEST(what_is_past_a_limit_is_refused)
{
    ck_assert_refused(load_repeated("<x y='", 1000), CZ_ERROR_LIMIT, "nest more than 64 deep");
    ck_assert_refused(load_repeated("<link name='", 5000), CZ_ERROR_LIMIT, "4096 links");
    ck_assert_int_eq(truncate(def.path, 1L << 32), 0);
    ck_assert_refused(cz_urdf_load(&def, &urdf, &error), CZ_ERROR_LIMIT, "16777216 bytes");
}
END_TEST

START_TEST(running_out_of_memory_is_an_error_that_says_so)
{
    def.meshes = CZ_SHAPE_MESH;
    const char *text =
        ROBOT("<link name='a'>" BALL "<collision><geometry><mesh filename='package://parts/two.obj'/>"
              "</geometry></collision></link>" LINK("b") JOINT("j", "planar", "a", "b", ""));
    bool past_the_last = false;
    for (long spared = 0; !past_the_last; spared++) {
        cz_test_write(def.path, text);
        cz_memory_fail_after(spared);
        cz_status status = cz_urdf_load(&def, &urdf, &error);
        past_the_last = cz_memory_fail_after(-1);
        ck_assert_msg(past_the_last ? status == CZ_OK : status == CZ_ERROR_MEMORY, "%ld: %s", spared,
                      error.message);
    }
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("URDF");
    TCase *tests = cz_test_case(suite, "files");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, roll_pitch_and_yaw_are_about_fixed_axes);
    tcase_add_test(tests, any_angle_turns_as_the_c_library_says);
    tcase_add_test(tests, joints_rest_within_their_limits_and_mimics_follow);
    tcase_add_test(tests, a_joint_of_several_freedoms_becomes_several);
    tcase_add_loop_test(tests, adjacent_links_are_ignored, 0, CZ_COUNT_OF(neighbours));
    tcase_add_test(tests, an_srdf_disables_more);
    tcase_add_loop_test(tests, a_mesh_is_a_hull_its_objects_hulls_or_its_triangles, 0, 3);
    tcase_add_test(tests, a_mesh_is_found_by_every_kind_of_address);
    tcase_add_test(tests, a_file_may_be_as_people_save_it);
    tcase_add_test(tests, a_file_is_utf_8_whatever_it_declares);
    tcase_add_loop_test(tests, a_likely_mistake_gets_a_warning, 0, CZ_COUNT_OF(doubts));
    tcase_add_loop_test(tests, a_mistake_is_named_with_its_line, 0, CZ_COUNT_OF(mistakes));
    tcase_add_test(tests, what_is_past_a_limit_is_refused);
    tcase_add_test(tests, running_out_of_memory_is_an_error_that_says_so);
    return suite;
}
