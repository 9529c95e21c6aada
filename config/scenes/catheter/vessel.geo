// A vessel that forks twice, in millimetres. To make vessel.msh: gmsh -3 vessel.geo -bin
SetFactory("OpenCASCADE");
Cylinder(1) = {0, 0, 0, 60, 0, 0, 7};
Sphere(2) = {60, 0, 0, 8};
Cone(3) = {60, 0, 0, 45, -35, 0, 6, 4};
Cone(4) = {60, 0, 0, 45, 30, 0, 6.5, 5.5};
Sphere(5) = {105, 30, 0, 6.5};
Cone(6) = {105, 30, 0, 45, -8, 0, 5, 3.5};
Cone(7) = {105, 30, 0, 15, 42, 0, 5, 3.5};
BooleanUnion(8) = { Volume{1}; Delete; }{ Volume{2:7}; Delete; };
Physical Volume("blood") = {8};
Mesh.MeshSizeMin = 3;
Mesh.MeshSizeMax = 4;
