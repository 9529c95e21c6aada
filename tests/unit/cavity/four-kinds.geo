// Three unit boxes in a row along x: hexahedra, then tetrahedra with pyramids against those, and apart from them
// prisms, which are obstacles. tests/fuzz/inputs/gmsh has what Gmsh 4.8 makes of it, with the options in each name.
Point(1) = {0, 0, 0, 1};
Point(2) = {0, 1, 0, 1};
Point(3) = {0, 1, 1, 1};
Point(4) = {0, 0, 1, 1};
Line(1) = {1, 2};
Line(2) = {2, 3};
Line(3) = {3, 4};
Line(4) = {4, 1};
Curve Loop(1) = {1:4};
Plane Surface(1) = {1};
Transfinite Curve {1:4} = 2;
apart[] = Translate {3, 0, 0} { Duplicata { Surface{1}; } };
Transfinite Surface {1};
Recombine Surface {1};
boxes[] = Extrude {1, 0, 0} { Surface{1}; Layers{2}; Recombine; };
loose[] = Extrude {1, 0, 0} { Surface{boxes[0]}; };
wedges[] = Extrude {1, 0, 0} { Surface{apart[0]}; Layers{1}; Recombine; };
Physical Surface("obstacle inlet") = {1};
Physical Volume("all of it") = {boxes[1], loose[1], wedges[1]};
Physical Volume("Obstacles") = {wedges[1]};
