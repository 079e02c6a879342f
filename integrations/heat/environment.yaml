# Runs a stack's wait conditions on waitcond. It needs the plug-in in waitcond_heat/; see docs/heat.md.
resource_registry:
  OS::Heat::WaitConditionHandle: Waitcond::Heat::WaitConditionHandle
  OS::Heat::WaitCondition: Waitcond::Heat::WaitCondition
  OS::Heat::UpdateWaitConditionHandle: Waitcond::Heat::UpdateWaitConditionHandle
  AWS::CloudFormation::WaitConditionHandle: Waitcond::CloudFormation::WaitConditionHandle
  AWS::CloudFormation::WaitCondition: Waitcond::CloudFormation::WaitCondition
