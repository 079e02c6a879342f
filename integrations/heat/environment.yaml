# Puts new wait conditions on waitcond. Those that exist stay where they are. See docs/heat.md.
resource_registry:
  OS::Heat::WaitConditionHandle: Waitcond::Heat::WaitConditionHandle
  OS::Heat::WaitCondition: Waitcond::Heat::WaitCondition
  OS::Heat::UpdateWaitConditionHandle: Waitcond::Heat::UpdateWaitConditionHandle
  OS::Heat::SwiftSignalHandle: Waitcond::Heat::SwiftSignalHandle
  OS::Heat::SwiftSignal: Waitcond::Heat::SwiftSignal
  AWS::CloudFormation::WaitConditionHandle: Waitcond::CloudFormation::WaitConditionHandle
  AWS::CloudFormation::WaitCondition: Waitcond::CloudFormation::WaitCondition
