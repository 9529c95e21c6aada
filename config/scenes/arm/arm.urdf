<?xml version="1.0"?>
<!-- A small arm with four joints and a gripper. It stands straight up when all are at zero. -->
<robot name="arm">
  <link name="base">
    <collision>
      <origin xyz="0 0 0.04"/>
      <geometry><cylinder radius="0.09" length="0.08"/></geometry>
    </collision>
  </link>

  <joint name="waist" type="continuous">
    <parent link="base"/>
    <child link="turret"/>
    <origin xyz="0 0 0.08"/>
    <axis xyz="0 0 1"/>
  </joint>
  <link name="turret">
    <collision>
      <origin xyz="0 0 0.06"/>
      <geometry><cylinder radius="0.06" length="0.12"/></geometry>
    </collision>
  </link>

  <joint name="shoulder" type="revolute">
    <parent link="turret"/>
    <child link="upper_arm"/>
    <origin xyz="0 0 0.12"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.8" upper="1.8" effort="40" velocity="2"/>
  </joint>
  <link name="upper_arm">
    <collision>
      <origin rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.05" length="0.14"/></geometry>
    </collision>
    <collision>
      <geometry><mesh filename="beam.obj" scale="0.001 0.001 0.001"/></geometry>
    </collision>
  </link>

  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/>
    <child link="forearm"/>
    <origin xyz="0 0 0.3"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2.6" upper="2.6" effort="30" velocity="2"/>
  </joint>
  <link name="forearm">
    <collision>
      <origin rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.04" length="0.1"/></geometry>
    </collision>
    <collision>
      <geometry><mesh filename="beam.obj" scale="0.0007 0.0007 0.001"/></geometry>
    </collision>
  </link>

  <joint name="wrist" type="revolute">
    <parent link="forearm"/>
    <child link="palm"/>
    <origin xyz="0 0 0.3"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2" upper="2" effort="10" velocity="3"/>
  </joint>
  <link name="palm">
    <collision>
      <origin xyz="0 0 0.03"/>
      <geometry><box size="0.05 0.12 0.06"/></geometry>
    </collision>
  </link>

  <!-- Each finger is `grip` from the middle. -->
  <joint name="grip" type="prismatic">
    <parent link="palm"/>
    <child link="left_finger"/>
    <origin xyz="0 0 0.06"/>
    <axis xyz="0 1 0"/>
    <limit lower="0.005" upper="0.045" effort="20" velocity="0.1"/>
  </joint>
  <link name="left_finger">
    <collision>
      <origin xyz="0 0.005 0.035"/>
      <geometry><box size="0.02 0.01 0.07"/></geometry>
    </collision>
  </link>

  <joint name="grip_mirror" type="prismatic">
    <parent link="palm"/>
    <child link="right_finger"/>
    <origin xyz="0 0 0.06"/>
    <axis xyz="0 1 0"/>
    <limit lower="-0.045" upper="-0.005" effort="20" velocity="0.1"/>
    <mimic joint="grip" multiplier="-1"/>
  </joint>
  <link name="right_finger">
    <collision>
      <origin xyz="0 -0.005 0.035"/>
      <geometry><box size="0.02 0.01 0.07"/></geometry>
    </collision>
  </link>

  <!-- A frame between the fingertips, with no shape. -->
  <joint name="tool_mount" type="fixed">
    <parent link="palm"/>
    <child link="tool"/>
    <origin xyz="0 0 0.12"/>
  </joint>
  <link name="tool"/>
</robot>
