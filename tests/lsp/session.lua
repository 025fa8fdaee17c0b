-- A session in Neovim, through its own client. It writes what it saw to $REPORT.
local seen = {}

local function await(condition)
  assert(vim.wait(60000, condition, 10), "it never happened")
end

local function line_at_cursor()
  return vim.fn.expand("%:.") .. ": " .. vim.fn.getline(".")
end

local function go(request, from)
  vim.fn.search(from, "cw")
  local before = vim.fn.bufnr()
  request()
  await(function() return vim.fn.bufnr() ~= before end)
  local line = line_at_cursor()
  vim.cmd("buffer " .. before)
  return line
end

local function session()
  vim.cmd("edit shop/models/orders.sql")
  vim.api.nvim_buf_set_lines(0, 0, -1, true, { "select '😀' as face, amuont", "from {{ ref('stg_orders') }}" })
  await(function() return #vim.diagnostic.get(0) > 0 end)
  local found = vim.diagnostic.get(0)[1]
  seen.marked = vim.fn.getline(found.lnum + 1):sub(found.col + 1, found.end_col)

  vim.api.nvim_buf_set_lines(0, 0, 1, true, { "select '😀' as face, order_id" })
  await(function() return #vim.diagnostic.get(0) == 0 end)

  vim.fn.search("der_id", "cw")
  local place = vim.lsp.util.make_position_params(0, "utf-16")
  local _, answer = next(vim.lsp.buf_request_sync(0, "textDocument/completion", place, 60000))
  seen.completed = answer.result.items[1].label

  vim.lsp.buf.hover()
  await(function() return #vim.api.nvim_list_wins() > 1 end)
  local popup = vim.api.nvim_list_wins()[2]
  seen.hover = table.concat(vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(popup), 0, -1, true), "\n")
  vim.api.nvim_win_close(popup, true)

  seen.definition = go(vim.lsp.buf.definition, "order_id")
  seen.compiled = go(vim.lsp.buf.declaration, "stg_orders")

  vim.fn.search("order_id", "cw")
  vim.lsp.buf.rename("order_key")
  await(function() return vim.fn.search("order_key", "cw") > 0 end)
  vim.cmd("silent wall")

  vim.fn.search("stg_orders", "cw")
  vim.lsp.buf.rename("sales")
  await(function() return vim.fn.filereadable("shop/models/sales.sql") == 1 end)
  vim.cmd("silent wall")
end

vim.schedule(function()
  local worked, failure = xpcall(session, debug.traceback)
  seen.failure = not worked and failure or nil
  vim.fn.writefile({ vim.fn.json_encode(seen) }, vim.env.REPORT)
  vim.cmd("qall!")
end)
