import { translated } from '../../kit/language.ts';

export const filtering = translated({
  filter: ['Filter', '筛选规则'],
  hint: [
    'An EventBridge event pattern over key, tag, headers and the JSON body. Messages that do not match are skipped.',
    '使用 EventBridge 事件模式匹配 key、tag、headers 和 JSON 格式的 body。不匹配的消息会被跳过。',
  ],
  notJson: [
    'This is not valid JSON. Check its quotes, commas and brackets.',
    '这不是有效的 JSON，请检查引号、逗号和括号。',
  ],
  tryIt: ['Try on recent messages', '用最近的消息试运行'],
  noMessages: [
    'The filter is valid, but the topic has no messages to try it on.',
    '规则有效，但该主题还没有可供试运行的消息。',
  ],
  matched: [
    (matched: string, all: string) => `Recent messages that match: ${matched} of ${all}.`,
    (matched: string, all: string) => `最近的 ${all} 条消息中有 ${matched} 条匹配。`,
  ],
  unreadable: [
    (count: string) => `Bodies that are not JSON, and so match no condition on the body: ${count}.`,
    (count: string) => `其中 ${count} 条的消息体不是 JSON，不会匹配任何针对 body 的条件。`,
  ],
  matches: ['Matches', '匹配'],
  skipped: ['Skipped', '跳过'],
});
