// Four plates with a hole in each, which are meshed at once.
SetFactory("OpenCASCADE");
Mesh.MeshSizeMax = 0.12;
For i In {1:4}
  Rectangle(i) = {1.5 * i, 0, 0, 1, 1};
  Disk(10 + i) = {1.5 * i + 0.5, 0.5, 0, 0.07 * i};
  BooleanDifference(20 + i) = {Surface{i}; Delete;}{Surface{10 + i}; Delete;};
EndFor
