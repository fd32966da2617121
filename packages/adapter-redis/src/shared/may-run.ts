/**
 * Lua that defines `refusal`, which takes a list of commands with their arguments. It gives an error reply if the user may
 * not run one of them, so that a subscription fails when it starts, and not at its first message.
 */
export const MAY_RUN = `
local function refusal(commands)
  if not redis.acl_check_cmd then return redis.error_reply('NOPERM txwire needs Redis 7.0 or later') end
  for _, command in ipairs(commands) do
    if not redis.acl_check_cmd(unpack(command)) then
      return redis.error_reply('NOPERM this user may not run ' .. command[1] .. ' on "' .. KEYS[1] .. '"')
    end
  end
end
`;
