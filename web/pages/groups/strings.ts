import { translated } from '../../kit/language.ts';

export const t = translated({
  title: ['Groups', '消费组'],
  create: ['Create group', '创建消费组'],
  noGroups: ['No groups yet', '暂无消费组'],
  noGroupsHint: [
    'A group gets every message of the topics that it subscribes to.',
    '消费组会收到所订阅主题的每一条消息。',
  ],
  topics: ['Topics', '主题'],
  mode: ['Mode', '模式'],
  cluster: ['Its consumers share the messages.', '组内的消费者分担消息。'],
  broadcast: ['Each of its consumers gets every message.', '组内每个消费者都会收到全部消息。'],
  push: ['Headrace calls a URL or a Lambda function with the messages.', 'Headrace 将消息推送到 URL 或 Lambda 函数。'],
  target: ['Push target', '推送目标'],
  url: ['Target URL', '目标 URL'],
  functionArn: ["Or a Lambda function's ARN", '或 Lambda 函数的 ARN'],
  format: ['Event format', '事件格式'],
  formatHint: [
    'Choose SQS for a handler that was written for an SQS trigger.',
    '如果处理程序是为 SQS 触发器编写的，请选择 SQS。',
  ],
  needsTarget: [
    'Give a URL or a function for these settings, or empty them to leave the group without a target.',
    '这些设置需要一个 URL 或函数；如果暂不设置目标，请将它们清空。',
  ],
  pushConcurrency: ['Calls at once', '并发调用数'],
  batchSize: ['Messages in a call', '每次调用的消息数'],
  timeout: ['Time-out, in seconds', '超时（秒）'],
  maxRate: ['Most messages a second', '每秒消息上限'],
  signingSecret: ['Your target checks requests with this signing secret.', '推送目标使用此签名密钥校验请求。'],
  rotateSecret: ['New signing secret', '更换签名密钥'],
  lastSuccess: ['Last success', '最近成功'],
  lastError: ['Last error', '最近错误'],
  failures: ['Failures in a row', '连续失败次数'],
  nextCall: ['Next call', '下次调用'],
  cloudWatch: ['Send metrics to CloudWatch', '将指标发送到 CloudWatch'],
  cloudWatchHint: ['Four metrics, at $1.20 a month in all.', '共四个指标，每月合计 1.20 美元。'],
  tracing: ['Trace each delivery', '追踪每次投递'],
  tracingHint: ['Tracing adds writes, which are billed.', '追踪会增加计费的写入。'],
  alertsOn: ['Raise alerts', '启用告警'],
  expectedMembers: ['Alert below this many members', '成员少于此数时告警'],
  ageAlert: ['Alert when a message has waited', '消息等待超过此时长时告警'],
  whoConsumes: ['Who may consume', '谁可以消费'],
  memberCap: ['Most active members', '活跃成员上限'],
  memberCapHint: ['Others stand by.', '其余成员处于待命状态。'],
  allow: ['Allowed addresses', '地址白名单'],
  deny: ['Denied addresses', '地址黑名单'],
  addressHint: [
    'IP addresses or CIDR ranges. Use one of the two lists.',
    'IP 地址或 CIDR 网段，两个名单只能使用一个。',
  ],
  deadLetters: ['Dead letters', '死信'],
  keyBlocks: [
    (place: string, key: string) => `The key "${key}" holds up ${place}.`,
    (place: string, key: string) => `键“${key}”阻塞了 ${place}。`,
  ],
  someKeyBlocks: [(place: string) => `One key holds up ${place}.`, (place: string) => `有一个键阻塞了 ${place}。`],
  atKeyLimit: [
    (place: string, count: string) => `Messages in ${place} that wait for the limit per key: ${count}.`,
    (place: string, count: string) => `${place} 中有 ${count} 条消息因每个键的上限而等待。`,
  ],
  busiestKey: [(key: string) => `The key "${key}" has the most.`, (key: string) => `其中键“${key}”最多。`],
  lagAndFailures: ['Lag and failures', '积压与失败'],
  failed: ['Failed deliveries', '投递失败次数'],
  expired: ['Expired', '已过期'],
  retrying: ['Waiting to retry', '等待重试'],
  about: ['About', '基本信息'],
  pause: ['Pause', '暂停'],
  resume: ['Resume', '恢复'],
  pauseQuestion: [(name: string) => `Pause ${name}?`, (name: string) => `暂停 ${name}？`],
  pauseEffect: [
    'No more messages are delivered until you resume it. They wait, and lag grows.',
    '恢复之前不再投递消息。消息会继续等待，积压随之增加。',
  ],
  delete: ['Delete group', '删除消费组'],
  deleteQuestion: [(name: string) => `Delete ${name}?`, (name: string) => `删除 ${name}？`],
  deleteEffect: [
    'Its subscriptions, positions, retries and dead letters are deleted for good, and its consumers are refused. The topics keep their messages.',
    '其订阅、消费位置、重试消息和死信将被永久删除，消费者会被拒绝。主题中的消息不受影响。',
  ],
});

export const pushFormats = translated({ headrace: ['Headrace', 'Headrace'], sqs: ['SQS', 'SQS'] });

export const blockingMessages = translated({
  inFlight: ['Its first message is with a consumer.', '它的第一条消息正在处理中。'],
  retrying: ['Its first message waits for a retry.', '它的第一条消息正在等待重试。'],
  deadLetter: ['Its first message is a dead letter.', '它的第一条消息是死信。'],
});

export const pushStates = translated({
  noTarget: ['No target', '未设置目标'],
  paused: ['Paused', '已暂停'],
  backedOff: ['Backing off', '退避中'],
  running: ['Running', '运行中'],
  idle: ['Idle', '空闲'],
});
