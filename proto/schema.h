/* Short names for the generated messages. */
#ifndef CZ_PROTO_SCHEMA_H
#define CZ_PROTO_SCHEMA_H

#include "proto/client.pb-c.h"
#include "proto/cluster.pb-c.h"
#include "proto/store.pb-c.h"

#define CZ_PROTOCOL_VERSION 1

/* The defaults of repeated fields, which a schema cannot state. */
#define CZ_DEFAULT_GRAVITY 9.81
#define CZ_DEFAULT_DENSITY 1000.0
#define CZ_DEFAULT_FRICTION 0.5

/* Declares the type cz_pb_NAME, and what CZ_PART and cz_message_create need to make one. */
#define CZ_SCHEMA(name, Type, generated)                                                                     \
    typedef Collizone__V1__##Type cz_pb_##name;                                                              \
    __attribute__((unused)) static const ProtobufCMessageDescriptor *const cz_pb_##name##_type =             \
        &collizone__v1__##generated##__descriptor

CZ_SCHEMA(request, Request, request);
CZ_SCHEMA(reply, Reply, reply);
CZ_SCHEMA(nothing, Nothing, nothing);
CZ_SCHEMA(ids, Ids, ids);
CZ_SCHEMA(names, Names, names);
CZ_SCHEMA(error, Error, error);
CZ_SCHEMA(hello, Hello, hello);
CZ_SCHEMA(welcome, Welcome, welcome);
CZ_SCHEMA(world_settings, WorldSettings, world_settings);
CZ_SCHEMA(create_world, CreateWorld, create_world);
CZ_SCHEMA(join_world, JoinWorld, join_world);
CZ_SCHEMA(membership, Membership, membership);
CZ_SCHEMA(shape, Shape, shape);
CZ_SCHEMA(part, Shape__Part, shape__part);
CZ_SCHEMA(shapes, Shapes, shapes);
CZ_SCHEMA(bodies, Bodies, bodies);
CZ_SCHEMA(edit, Edit, edit);
CZ_SCHEMA(landed, Landed, landed);
CZ_SCHEMA(snapshot, Snapshot, snapshot);
CZ_SCHEMA(step, Step, step);
CZ_SCHEMA(contacts, Contacts, contacts);
CZ_SCHEMA(refusal, Refusal, refusal);
CZ_SCHEMA(report, Report, report);
CZ_SCHEMA(subscription, Subscription, subscription);
CZ_SCHEMA(feed, Feed, feed);
CZ_SCHEMA(transfer, Transfer, transfer);
CZ_SCHEMA(query, Query, query);
CZ_SCHEMA(sweeps, Sweeps, sweeps);
CZ_SCHEMA(impacts, Impacts, impacts);
CZ_SCHEMA(pushes, Pushes, pushes);
CZ_SCHEMA(vertices, Vertices, vertices);
CZ_SCHEMA(deformations, Deformations, deformations);
CZ_SCHEMA(fabric, Fabric, fabric);
CZ_SCHEMA(pins, Pins, pins);
CZ_SCHEMA(notices, Notices, notices);
CZ_SCHEMA(loads, Loads, loads);
CZ_SCHEMA(cells, Cells, cells);
CZ_SCHEMA(mobile, Mobile, mobile);
CZ_SCHEMA(enclosure, Enclosure, enclosure);
CZ_SCHEMA(carving, Carving, carving);
CZ_SCHEMA(bumps, Bumps, bumps);
CZ_SCHEMA(toggled, Toggled, toggled);
CZ_SCHEMA(saved_mobile, SavedMobile, saved_mobile);
CZ_SCHEMA(saved_cavity, SavedCavity, saved_cavity);
CZ_SCHEMA(mishaps, Mishaps, mishaps);
CZ_SCHEMA(monitor, Monitor, monitor);
CZ_SCHEMA(gaps, Gaps, gaps);
CZ_SCHEMA(read_gaps, ReadGaps, read_gaps);
CZ_SCHEMA(changes, Changes, changes);
CZ_SCHEMA(wishes, Wishes, wishes);
CZ_SCHEMA(search, Search, search);
CZ_SCHEMA(linkage, Linkage, linkage);
CZ_SCHEMA(hits, Hits, hits);
CZ_SCHEMA(poll, Poll, poll);
CZ_SCHEMA(export_world, ExportWorld, export_world);
CZ_SCHEMA(exported, Exported, exported);
CZ_SCHEMA(import_world, ImportWorld, import_world);
CZ_SCHEMA(tape, Tape, tape);
CZ_SCHEMA(drain, Drain, drain);
CZ_SCHEMA(overview, Overview, overview);
CZ_SCHEMA(overview_worker, Overview__Worker, overview__worker);
CZ_SCHEMA(overview_world, Overview__World, overview__world);
CZ_SCHEMA(note, Note, note);
CZ_SCHEMA(open, Open, open);
CZ_SCHEMA(new_shapes, NewShapes, new_shapes);
CZ_SCHEMA(command, Command, command);
CZ_SCHEMA(inquiry, Inquiry, inquiry);
CZ_SCHEMA(found, Found, found);
CZ_SCHEMA(found_answer, Found__Answer, found__answer);
CZ_SCHEMA(thin, Thin, thin);
CZ_SCHEMA(forms, Forms, forms);
CZ_SCHEMA(state, State, state);
CZ_SCHEMA(inner, State__Inner, state__inner);
CZ_SCHEMA(pairs, State__Pairs, state__pairs);
CZ_SCHEMA(grips, State__Grips, state__grips);
CZ_SCHEMA(checkpoint, Checkpoint, checkpoint);
CZ_SCHEMA(exchange, Exchange, exchange);
CZ_SCHEMA(bounds, Exchange__Bounds, exchange__bounds);
CZ_SCHEMA(poses, Exchange__Poses, exchange__poses);
CZ_SCHEMA(springs, Exchange__Springs, exchange__springs);
CZ_SCHEMA(stances, Exchange__Stances, exchange__stances);
CZ_SCHEMA(tally, Exchange__Tally, exchange__tally);
CZ_SCHEMA(saved_monitor, SavedMonitor, saved_monitor);
CZ_SCHEMA(genes, SavedMonitor__Genes, saved_monitor__genes);
CZ_SCHEMA(sighting, Sighting, sighting);
CZ_SCHEMA(profile, Profile, profile);
CZ_SCHEMA(instalment, Instalment, instalment);
CZ_SCHEMA(usage, Usage, usage);
CZ_SCHEMA(findings, Findings, findings);
CZ_SCHEMA(record, Record, record);
CZ_SCHEMA(archive, Archive, archive);
CZ_SCHEMA(archive_member, Archive__Member, archive__member);
CZ_SCHEMA(archive_scheduled, Archive__Scheduled, archive__scheduled);
CZ_SCHEMA(entry, Entry, entry);

typedef Collizone__V1__Motion cz_pb_motion;
typedef Collizone__V1__Contacts__Event cz_pb_event;
typedef Collizone__V1__Command__Action cz_pb_action;
typedef Collizone__V1__Exchange__Phase cz_pb_phase;
typedef Collizone__V1__Request__BodyCase cz_pb_request_case;
typedef Collizone__V1__Reply__BodyCase cz_pb_reply_case;
typedef Collizone__V1__Note__BodyCase cz_pb_note_case;
typedef Collizone__V1__Edit__ActionCase cz_pb_edit_case;

#define CZ_REQUEST(name) COLLIZONE__V1__REQUEST__BODY_##name
#define CZ_REPLY(name) COLLIZONE__V1__REPLY__BODY_##name
#define CZ_NOTE(name) COLLIZONE__V1__NOTE__BODY_##name
#define CZ_EDIT(name) COLLIZONE__V1__EDIT__ACTION_##name
#define CZ_ACTION(name) COLLIZONE__V1__COMMAND__ACTION__##name
#define CZ_WANTED(name) COLLIZONE__V1__COMMAND__WANTED__##name
#define CZ_SEARCH(name) COLLIZONE__V1__SEARCH__KIND__##name
#define CZ_MODE(name) COLLIZONE__V1__MONITOR__MODE__##name
#define CZ_PHASE(name) COLLIZONE__V1__EXCHANGE__PHASE__##name

/* Sets an optional scalar, which is not sent without its `has_` flag. */
#define CZ_SET(part, field, value) ((part)->has_##field = 1, (part)->field = (value))

#endif
