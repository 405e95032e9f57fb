import { translated } from '../kit/language.ts';

export const t = translated({
  title: ['Audit log', '审计日志'],
  about: ['Who changed what, newest first.', '谁更改了什么，按时间倒序排列。'],
  aboutOwn: [
    'Your changes, and the deletions of what you owned, newest first.',
    '你所做的更改，以及你负责的对象的删除记录，按时间倒序排列。',
  ],
  exactHint: [
    '“Exact name” must be whole, and in the same letter case. Search takes any part.',
    '“完整名称”须完整匹配且区分大小写；“搜索”可匹配任意部分。',
  ],
  more: [(count: number) => `and ${count} more`, (count: number) => `另有 ${count} 项`],
  kind: ['Kind', '类型'],
  entity: ['Exact name', '完整名称'],
  actor: ['Who', '操作者'],
  whoAndWhen: ['Who and when', '操作者与时间'],
  address: ['Address', '来源地址'],
  action: ['Action', '操作类型'],
  subject: ['On', '对象'],
  changed: ['Changes', '变更内容'],
  from: ['From', '起始时间'],
  to: ['Before', '截止时间'],
  details: ['Details', '详情'],
  change: ['Change', '更改记录'],
  unconfirmed: ['Unconfirmed', '未确认'],
  unconfirmedHint: [
    'This change is under way or was cut short. It may have been made.',
    '此更改仍在进行或曾被中断，可能已经生效。',
  ],
  field: ['Field', '字段'],
  before: ['Before', '更改前'],
  after: ['After', '更改后'],
  request: ['Request', '请求'],
  result: ['Result', '结果'],
});

export const kinds = translated({
  topic: ['Topic', '主题'],
  group: ['Group', '消费组'],
  subscription: ['Subscription', '订阅'],
  cron: ['Cron', '周期计划'],
  key: ['Key', '密钥'],
  store: ['Store', '存储'],
  job: ['Job', '定时任务'],
  consistency: ['Consistency check', '一致性检查'],
  sync: ['Sync', '元数据同步'],
});
