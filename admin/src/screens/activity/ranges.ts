const stepsOf = (count: number, startOf: (now: Date, stepsBack: number) => number) => (): number[] =>
  Array.from({ length: count }, (_, index) => startOf(new Date(), count - 1 - index));

const minutes = (length: number) => (now: Date, stepsBack: number) =>
  now.getTime() -
  (((now.getMinutes() % length) + stepsBack * length) * 60 + now.getSeconds()) * 1000 -
  now.getMilliseconds();

/** These steps follow the viewer's clock, so a day starts at their midnight, also when summer time begins or ends. */
const hours = (length: number) => (now: Date, stepsBack: number) =>
  now.setHours(now.getHours() - (now.getHours() % length) - stepsBack * length, 0, 0, 0);

/** Each key is a range's name in the address. `starts` gives the times at which the steps of its charts begin. */
export const RANGES = {
  '2h': { label: '2 hours', starts: stepsOf(24, minutes(5)) },
  '24h': { label: '24 hours', starts: stepsOf(24, minutes(60)) },
  '7d': { label: '7 days', starts: stepsOf(28, hours(6)) },
  '30d': { label: '30 days', starts: stepsOf(30, hours(24)) },
  all: { label: 'All', starts: (): number[] => [] },
};
export type Range = keyof typeof RANGES;
